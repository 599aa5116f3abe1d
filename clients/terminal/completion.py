"""What Tab offers: commands, files after `break`, and otherwise the names that the job knows."""

from __future__ import annotations

import glob
import os

from dapdbg.client.dap import DapError
from dapdbg.client.session import Session

from .commands import BY_NAME, COMMANDS
from .debugger import Debugger

#: Readline completes the text after the last of these. Dots and slashes are not among them.
DELIMITERS = " \t\n!\"#%&'()*+,:;<=>@[\\]^`{|}"


def complete(debugger: Debugger, before: str, word: str) -> list[str]:
    """The candidates for `word`, which follows `before` on the line."""
    first_word, _, rest = before.lstrip().partition(" ")
    command = BY_NAME.get(first_word)
    name = command.names[0] if command else ""
    commands = [each.names[0] for each in COMMANDS if each.names[0].startswith(word)]

    if name == "help":
        found = commands
    elif before.strip() == "%":
        found = [each[1:] for each in BY_NAME if each.startswith("%" + word)]
    elif name == "uncatch" or (name == "catch" and not rest.strip()):
        filters = (each["filter"] for each in debugger.catches.offered)
        found = [each for each in filters if each.startswith(word)]
    elif name in ("break", "tbreak", "logpoint") and "," not in rest:
        found = _files(word)
    else:
        source = (rest if command else before).removeprefix("!") + word
        found = _names(debugger.session, source, word) + ([] if before.strip() else commands)
    # Readline prints these itself, so they do not pass through the screen's escaping.
    return sorted({text for text in found if text.isprintable()})


def _files(prefix: str) -> list[str]:
    paths = glob.glob(glob.escape(os.path.expanduser(prefix)) + "*")
    folders = [path + os.sep for path in paths if os.path.isdir(path)]
    return folders + [path + ":" for path in paths if path.endswith(".py")]


def _names(session: Session, source: str, word: str) -> list[str]:
    column = len(source.encode("utf-16-le", "surrogatepass")) // 2 + 1
    try:
        targets = session.ask_frame("completions", text=source, column=column)["targets"]
    except DapError:
        return []
    stem = word[: max(map(word.rfind, "./-")) + 1]
    candidates = (stem + target["label"] for target in targets)
    return [text for text in candidates if text.startswith(word)]
