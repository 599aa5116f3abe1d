"""`dapdbg PROGRAM` and `dapdbg --pid N`. Only adapter/cli/terminal.cpp writes these arguments."""

from __future__ import annotations

import argparse
import os
import sys

from dapdbg._base.process import ADAPTER
from dapdbg.client.connections import start_adapter
from dapdbg.client.dap import Client, Json
from dapdbg.client.exits import reporting_errors
from dapdbg.client.program import Program, ToldToEnd
from dapdbg.client.screen import Screen

from . import attach, flags
from .debugger import Debugger
from .prompt import Prompt

_TARGETS = ("program", "module", "code")


@reporting_errors
def main(arguments: list[str]) -> int:
    """Returns the program's exit status, or 0 after leaving a job that runs on."""
    options = _parse(arguments)
    configuration: Json = {"subProcess": not options.no_subprocesses}
    if options.eager_tf_data:
        configuration["eagerTfData"] = True
    if options.pid is None:
        return _launch(options, configuration)
    configuration["processId"] = options.pid
    return attach.run(_start_adapter(options, None), configuration, options)


def run_command(command: list[str], chosen: argparse.Namespace, configuration: Json) -> int:
    """For a subcommand that starts a job. `chosen` has the flags of flags.py."""
    options = _parse([f"--adapter={ADAPTER}", f"--command={command[0]}"])
    vars(options).update(vars(chosen), argument=command[1:])
    return _launch(options, configuration)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("dapdbg")
    for name in ("adapter", "log-to", "pid", "command", *_TARGETS):
        parser.add_argument(f"--{name}")
    parser.add_argument("--argument", action="append", default=[], type=lambda word: word[1:])
    parser.add_argument("--no-subprocesses", action="store_true")
    parser.add_argument("--eager-tf-data", action="store_true")
    flags.add_to(parser)
    return parser.parse_args(arguments)


def _start_adapter(options: argparse.Namespace, program: Program | None) -> Client:
    handlers = {"runInTerminal": program.start} if program else {}
    return start_adapter(handlers, executable=options.adapter, log_to=options.log_to)


def _launch(options: argparse.Namespace, configuration: Json) -> int:
    program = Program(options.argument)
    client = _start_adapter(options, program)
    script = os.path.abspath(options.program) if options.program else _script_in(options.argument)
    debugger = Debugger(client, Screen(sys.stdout), owns_job=True, script=script)
    configuration = {
        **{name: getattr(options, name) for name in _TARGETS},
        "command": options.command and [options.command],
        "cwd": ".",
        "console": "integratedTerminal",
        "justMyCode": options.just_my_code,
        "stopOnEntry": not flags.ask_for_a_stop(options),
        **configuration,
    }
    try:
        if debugger.open("launch", configuration, give_up=program.has_ended):
            flags.apply(options, debugger)
            Prompt(debugger).run(start_job=True)
    except ToldToEnd:
        debugger.session.leave(end_job=False)
    except BaseException:
        program.kill()
        raise
    return program.wait()


def _script_in(arguments: list[str]) -> str:
    """What `-b 42` means for a command such as `torchrun --nproc-per-node 2 train.py`."""
    scripts = (word for word in arguments if word.endswith(".py") and os.path.isfile(word))
    return next(map(os.path.abspath, scripts), "")
