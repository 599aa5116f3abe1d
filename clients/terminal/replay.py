"""`dapdbg replay`: runs a recorded job again, straight to the sample that failed."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from dapdbg._base import inheritance
from dapdbg._base.process import ADAPTER
from dapdbg.client.exits import reporting_errors
from dapdbg.client.screen import Screen, Style, one_line
from dapdbg.client.session import CommandError
from dapdbg.replay import plan as plans
from dapdbg.replay.recording import Recording
from dapdbg.replay.sources import Sources

from . import flags, start

_MASK = "<masked>"


@reporting_errors
def main(arguments: list[str]) -> int:
    """Returns the program's exit status."""
    divider = arguments.index("--") if "--" in arguments else len(arguments)
    options, own_command = _parse(arguments[:divider]), arguments[divider + 1 :]
    screen, recording = Screen(sys.stdout), Recording(options.file)
    if not own_command and os.path.isdir(recording.folder):
        os.chdir(recording.folder)
    sources = Sources(recording)

    screen.line("Recorded: ", Style.RED(one_line(recording.cause["summary"])))
    plan = None
    try:
        plan = plans.make(recording, sources, each_epoch=options.each_epoch)
        screen.line("Stops at: ", one_line(plan["title"]))
    except plans.NoShortcut as reason:
        screen.line(Style.YELLOW(f"Nothing can be skipped, because {reason}."))
    command = own_command or recording.command
    screen.line("Command:  ", Style.BOLD(one_line(shlex.join(command))))
    screen.line("Folder:   ", one_line(os.getcwd()))
    for paths, state in ((sources.changed, "has changed"), (sources.missing, "has gone")):
        for path in paths:
            screen.line(Style.YELLOW(f"{one_line(path)} {state} since the recording."))

    if not own_command:
        _check_recorded(command, options.file)
        if not (options.yes or _is_agreed(screen)):
            raise CommandError("nothing was run. Answer `y`, or give --yes")
    if plan is not None:
        return _run_plan(command, options, plan)
    if (status := _run(command, options, {})) == 0 and not recording.cause["survived"]:
        screen.line("dapdbg: the program has ended with status 0, unlike the recorded run.")
    return status


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "dapdbg replay",
        usage="%(prog)s [OPTIONS] FILE [-- COMMAND...]",
        description="Run a recorded job again, and stop at the start of the sample that failed. "
        "COMMAND takes the place of the recorded command, and runs in the current folder.",
    )
    parser.add_argument("file", metavar="FILE", help="a recording, or a folder of them")
    parser.add_argument("-y", "--yes", action="store_true", help="run the recorded command unasked")
    parser.add_argument(
        "--each-epoch",
        action="store_true",
        help="go through the earlier epochs too, with one batch in each",
    )
    parser.add_argument(
        "--listen", metavar="[HOST:]PORT", help="wait for an editor, in place of this terminal"
    )
    flags.add_to(parser)
    options = parser.parse_args(arguments)
    if options.listen and (flags.ask_for_a_stop(options) or options.uncatches):
        parser.error("with --listen, set breakpoints and filters in the editor")
    return options


def _check_recorded(command: list[str], file: str) -> None:
    remedy = f"Give it yourself: `dapdbg replay {shlex.quote(file)} -- COMMAND`"
    if not command or any("\0" in word for word in command):
        raise CommandError(f"the recording has no command that can be run. {remedy}")
    if any(_MASK in word for word in command):
        raise CommandError(f"a secret in that command was masked. {remedy}")


def _is_agreed(screen: Screen) -> bool:
    screen.write("The program runs for real, and writes what it would write. Run it? [y/N] ")
    answer = sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()
    if not sys.stdin.isatty():
        screen.line(answer)
    return answer.lower() in ("y", "yes")


def _run_plan(command: list[str], options: argparse.Namespace, plan: plans.Plan) -> int:
    with tempfile.TemporaryDirectory(prefix="dapdbg-replay-") as folder:
        file, arrival = Path(folder, "plan.json"), Path(folder, "arrived")
        file.write_text(json.dumps({**plan, "arrival_file": str(arrival)}))
        status = _run(command, options, {"DAPDBG_REPLAY": str(file)})
        if not arrival.exists():
            text = f"dapdbg: the program did not get as far as {one_line(plan['title'])}."
            Screen(sys.stderr).line(text)
            return status or 1
        return status


def _run(command: list[str], options: argparse.Namespace, variables: dict[str, str]) -> int:
    if not options.listen:
        return start.run_command(command, options, {"env": variables, "stopOnEntry": False})
    words = [ADAPTER, "--listen", options.listen, "--wait-for-client", "--", *command]
    with subprocess.Popen(words, env={**inheritance.environment(), **variables}) as job:
        status = job.wait()
    return status if status >= 0 else 128 - status
