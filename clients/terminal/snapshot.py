"""`dapdbg snapshot`: a recording of a job as it is now."""

from __future__ import annotations

import json
import os

from dapdbg.client.dap import Client
from dapdbg.client.screen import Screen

from . import onlooker


def main(arguments: list[str]) -> int:
    purpose = "Records a running job to a file on its host, stops nothing, and prints the path."
    parser = onlooker.parser("snapshot", purpose)
    parser.add_argument(
        "--to", metavar="DIR", help="by default, where the job records to, or else this folder"
    )
    options = parser.parse_args(arguments)

    def take(screen: Screen, client: Client) -> None:
        folder = os.path.abspath(options.to) if options.to else ""
        body = onlooker.ask(client, "snapshot", folder=folder, defaultFolder=os.getcwd())
        screen.line(json.dumps(body) if options.json else body["path"])

    return onlooker.visit(options, take)
