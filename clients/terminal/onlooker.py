"""What `dapdbg stacks` and `dapdbg top` share. They stop nothing, and work beside an editor."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable

from dapdbg.client.connections import connect_to_pid
from dapdbg.client.dap import Client, DapError, Json
from dapdbg.client.screen import Screen

Processes = list[Json]
#: Sends the request `dapdbg/NAME`, which every process of the job answers.
AskAll = Callable[..., Processes]


def parser(name: str, purpose: str) -> argparse.ArgumentParser:
    command = argparse.ArgumentParser(f"dapdbg {name}", description=purpose)
    job = command.add_mutually_exclusive_group()
    job.add_argument(
        "address", nargs="?", default="5678", metavar="[HOST:]PORT", help="5678 by default"
    )
    job.add_argument("--pid", type=int, help="a process of a job that dapdbg started")
    command.add_argument("--json", action="store_true", help="for scripts")
    return command


def look(options: argparse.Namespace, show: Callable[[Screen, AskAll], None]) -> int:
    """Reaches the job that the options name, calls `show`, and returns an exit status."""
    try:
        client = connect_to_pid(options.pid) if options.pid else Client.connect(options.address)
        client.initialize()

        def ask_all(name: str, **arguments: object) -> Processes:
            token = os.environ.get("DAPDBG_TOKEN", "")
            return list(client.request(f"dapdbg/{name}", token=token, **arguments)["processes"])

        show(Screen(sys.stdout), ask_all)
    except DapError as error:
        Screen(sys.stderr).line(f"dapdbg: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `dapdbg stacks | head`. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
