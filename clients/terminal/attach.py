"""`dapdbg attach`: the terminal debugger, for a job that is running already."""

from __future__ import annotations

import argparse
import os
import sys

from dapdbg.client.connections import connect_to_pid
from dapdbg.client.dap import Client, Json
from dapdbg.client.exits import reporting_errors
from dapdbg.client.screen import Screen, Style

from . import flags
from .debugger import Debugger
from .prompt import Prompt


@reporting_errors
def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "dapdbg attach", description="Debug a job that listens, or that is being recorded."
    )
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("address", nargs="?", metavar="[HOST:]PORT")
    job.add_argument("--pid", type=int, help="a process of a job that has no port")
    flags.add_to(parser)
    options = parser.parse_args(arguments)
    is_by_port = options.pid is None
    client = Client.connect(options.address) if is_by_port else connect_to_pid(options.pid)
    return run(client, {"token": os.environ.get("DAPDBG_TOKEN")}, options)


def run(client: Client, configuration: Json, options: argparse.Namespace) -> int:
    """Returns the job's exit status, or 0 after leaving a job that runs on."""
    debugger = Debugger(client, Screen(sys.stdout), owns_job=False)
    debugger.open("attach", {**configuration, "justMyCode": options.just_my_code})
    flags.apply(options, debugger)
    has_stopped = debugger.catch_up()
    awaits_stop = flags.ask_for_a_stop(options) or debugger.session.is_held
    if not (awaits_stop or has_stopped):
        debugger.screen.line(
            Style.DIM("Attached. Try `threads`, `pause`, or `break` and `continue`.")
        )
    Prompt(debugger).run(start_job=awaits_stop and not has_stopped)
    return 1 if debugger.session.was_cut_off else debugger.session.exit_code or 0
