"""`dapdbg attach`: the terminal debugger, for a job that is running already."""

from __future__ import annotations

import argparse
import os
import sys

from dapdbg.client.dap import Client, Json
from dapdbg.client.exits import reporting_errors
from dapdbg.client.screen import Screen, Style

from . import flags
from .debugger import Debugger
from .prompt import Prompt


@reporting_errors
def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "dapdbg attach", description="Debug a job that was started with --listen."
    )
    parser.add_argument("address", metavar="[HOST:]PORT")
    flags.add_to(parser)
    options = parser.parse_args(arguments)
    return run(Client.connect(options.address), {"token": os.environ.get("DAPDBG_TOKEN")}, options)


def run(client: Client, configuration: Json, options: argparse.Namespace) -> int:
    """Returns the job's exit status, or 0 after leaving a job that runs on."""
    debugger = Debugger(client, Screen(sys.stdout), owns_job=False)
    debugger.open("attach", {**configuration, "justMyCode": options.just_my_code})
    flags.apply(options, debugger)
    awaits_stop = flags.ask_for_a_stop(options)
    if not awaits_stop:
        debugger.screen.line(
            Style.DIM("Attached. Try `threads`, `pause`, or `break` and `continue`.")
        )
    Prompt(debugger).run(start_job=awaits_stop)
    return 1 if debugger.session.was_cut_off else debugger.session.exit_code or 0
