"""`dapdbg open`: the terminal debugger, on a recording."""

from __future__ import annotations

import argparse
import sys

from dapdbg.client.connections import start_adapter
from dapdbg.client.exits import reporting_errors
from dapdbg.client.screen import Screen

from .debugger import Debugger
from .prompt import Prompt


@reporting_errors
def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("dapdbg open", description="Look around in a recording.")
    parser.add_argument(
        "path",
        metavar="FILE",
        nargs="?",
        default=".",
        help="a recording, or a folder for its newest; by default, this one",
    )
    path = parser.parse_args(arguments).path
    if not path:
        parser.error("FILE is empty")
    debugger = Debugger(start_adapter(), Screen(sys.stdout), owns_job=False)
    debugger.is_recording = True
    debugger.open("launch", {"recording": path, "justMyCode": True})
    Prompt(debugger).run(start_job=True)
    return 1 if debugger.session.was_cut_off else 0
