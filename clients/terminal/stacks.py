"""`dapdbg stacks`: every thread of the job, with identical stacks grouped."""

from __future__ import annotations

import json

from dapdbg.client import stacks
from dapdbg.client.screen import Screen

from . import onlooker


def main(arguments: list[str]) -> int:
    purpose = "Prints the stack of every thread of every process of a job."
    options = onlooker.parser("stacks", purpose).parse_args(arguments)

    def show(screen: Screen, ask_all: onlooker.AskAll) -> None:
        if options.json:
            screen.line(json.dumps({"processes": ask_all("stacks")}))
        else:
            stacks.show(screen, ask_all("stacks"))

    return onlooker.look(options, show)
