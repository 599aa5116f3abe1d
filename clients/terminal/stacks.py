"""`dapdbg stacks`: every thread of the job, with identical stacks grouped."""

from __future__ import annotations

import json

from dapdbg.client import stacks
from dapdbg.client.screen import Screen

from . import onlooker


def main(arguments: list[str]) -> int:
    purpose = "Prints the stack of every thread of every process of a job."
    parser = onlooker.parser("stacks", purpose)
    parser.add_argument("--native", action="store_true", help="with C and C++ frames")
    options = parser.parse_args(arguments)

    def show(screen: Screen, ask_all: onlooker.AskAll) -> None:
        processes = ask_all("stacks", native=options.native)
        if options.json:
            screen.line(json.dumps({"processes": processes}))
        else:
            stacks.show(screen, processes)

    return onlooker.look(options, show)
