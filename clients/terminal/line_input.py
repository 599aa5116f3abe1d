"""Where commands come from: readline at a terminal, or the lines of a pipe."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from dapdbg.client.screen import Screen

from .completion import DELIMITERS

PROMPT = "(dapdbg) "
_HISTORY_LINES = 1000


class LineInput:
    def __init__(self, screen: Screen, complete: Callable[[str, str], list[str]]) -> None:
        self._screen = screen
        self.interactive = sys.stdin.isatty()
        if self.interactive:
            _set_up_readline(complete)
            _wake_for_signals()

    def read(self, prompt: str = PROMPT) -> str:
        """Raises EOFError at the end, and KeyboardInterrupt for Ctrl-C."""
        if self.interactive:
            return input(prompt)
        line = sys.stdin.buffer.readline()
        if not line:
            raise EOFError
        # Echoed, so that the output reads like a session at a terminal.
        text = line.decode("utf-8-sig", "replace").rstrip("\r\n")
        self._screen.line(prompt, text)
        return text


def _wake_for_signals() -> None:
    """`input` sleeps through a signal that comes just before it blocks, so a second one follows."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.signal(signal.SIGURG, lambda *_: None)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    main = threading.get_ident()

    def follow_up() -> None:
        while numbers := os.read(reading, 64):
            if set(numbers) != {signal.SIGURG}:
                time.sleep(0.05)
                signal.pthread_kill(main, signal.SIGURG)

    threading.Thread(target=follow_up, daemon=True).start()


def _set_up_readline(complete: Callable[[str, str], list[str]]) -> None:
    try:
        import readline  # Here, because importing it can write to stdout.
    except ImportError:
        return  # A Python built without it still has the terminal's own line editing.

    candidates: list[str] = []

    def completer(word: str, index: int) -> str | None:
        if index == 0:
            candidates[:] = complete(readline.get_line_buffer()[: readline.get_begidx()], word)
        return candidates[index] if index < len(candidates) else None

    readline.set_completer(completer)
    readline.set_completer_delims(DELIMITERS)
    is_libedit = "libedit" in (readline.__doc__ or "")
    readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")

    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    history = Path(state, "dapdbg", "history")
    readline.set_history_length(_HISTORY_LINES)

    def save_history() -> None:
        try:
            history.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            readline.write_history_file(history)
        except OSError:
            pass  # Home is read-only on many clusters.

    atexit.register(save_history)
    try:
        readline.read_history_file(history)
    except OSError:
        pass  # The first session.
