"""The terminal debugger's entry. The `dapdbg` command reads the user's line, then execs this."""

from __future__ import annotations

import argparse
import os
import signal
import socket
import subprocess
import sys

from . import survey
from .commands import breaking
from .dap import Client, DapError, Json
from .debugger import Debugger
from .program import Program, ToldToEnd
from .prompt import Prompt
from .screen import Screen, Style
from .session import CommandError

_TARGETS = ("program", "module", "code")


def main(words: list[str]) -> int:
    """Returns the program's exit status, or 0 after leaving a job that runs on."""
    if words[0] in ("stacks", "top"):
        return survey.main(words)
    options = _parse(words)
    try:
        if options.mode == "attach":
            token = os.environ.get("DAPDBG_TOKEN")
            return _attach(Client.connect(options.address), {"token": token}, options.places)
        configuration: Json = {"subProcess": not options.no_subprocesses}
        if options.eager_tf_data:
            configuration["eagerTfData"] = True
        if options.pid is None:
            return _launch(options, configuration)
        configuration["processId"] = options.pid
        return _attach(_start_adapter(options, None), configuration, options.places)
    except (CommandError, DapError) as error:
        Screen(sys.stderr).line(f"dapdbg: {error}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)  # As in `dapdbg ... | head`. There is nowhere to flush to.


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="dapdbg")
    modes = parser.add_subparsers(dest="mode", required=True)

    attach = modes.add_parser("attach", description="Debug a job that was started with --listen.")
    attach.add_argument("address", metavar="[HOST:]PORT")

    start = modes.add_parser("start")  # Only adapter/cli/terminal.cpp writes these.
    for name in ("adapter", "log-to", "pid", *_TARGETS):
        start.add_argument(f"--{name}")
    start.add_argument("--argument", action="append", default=[], type=lambda word: word[1:])
    start.add_argument("--no-subprocesses", action="store_true")
    start.add_argument("--eager-tf-data", action="store_true")

    for mode in (attach, start):
        mode.add_argument(
            "-b",
            "--break",
            action="append",
            default=[],
            dest="places",
            metavar="PLACE",
            help="set a breakpoint: FILE:LINE[, CONDITION]",
        )
    return parser.parse_args(words)


def _start_adapter(options: argparse.Namespace, program: Program | None) -> Client:
    flags = ["--python", sys.executable, *(["--log-to", options.log_to] if options.log_to else [])]
    ours, theirs = socket.socketpair()
    with theirs:
        # In a session of its own, where Ctrl-C does not reach it. It ends when its input does.
        subprocess.Popen(
            [options.adapter, "--stdio", *flags],
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            start_new_session=True,
        )
    return Client(ours, {"runInTerminal": program.start} if program else {})


def _launch(options: argparse.Namespace, configuration: Json) -> int:
    program = Program(options.argument)
    client = _start_adapter(options, program)
    script = os.path.abspath(options.program) if options.program else ""
    debugger = Debugger(client, Screen(sys.stdout), owns_job=True, script=script)
    configuration |= {name: getattr(options, name) for name in _TARGETS}
    configuration |= {
        "cwd": ".",
        "console": "integratedTerminal",
        "stopOnEntry": not options.places,
    }
    try:
        if debugger.session.open("launch", configuration, give_up=program.has_ended):
            _set_breakpoints(debugger, options.places)
            Prompt(debugger).run(start_job=True)
    except ToldToEnd:
        debugger.leave(end_job=False)
    except BaseException:
        program.kill()
        raise
    return program.wait()


def _attach(client: Client, configuration: Json, places: list[str]) -> int:
    debugger = Debugger(client, Screen(sys.stdout), owns_job=False)
    debugger.session.open("attach", configuration)
    _set_breakpoints(debugger, places)
    if not places:
        debugger.screen.line(
            Style.DIM("Attached. Try `threads`, `pause`, or `break` and `continue`.")
        )
    Prompt(debugger).run(start_job=bool(places))
    return 1 if debugger.session.was_cut_off else debugger.session.exit_code or 0


def _set_breakpoints(debugger: Debugger, places: list[str]) -> None:
    for place in places:
        debugger.view.breakpoint(breaking.add(debugger, place))
