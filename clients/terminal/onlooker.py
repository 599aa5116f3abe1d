"""What `dapdbg stacks`, `top` and `snapshot` share. They stop nothing, and need no editor."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial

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
    return visit(options, lambda screen, client: show(screen, partial(ask_all, client)))


def ask_all(client: Client, name: str, **arguments: object) -> Processes:
    return list(ask(client, name, **arguments)["processes"])


def ask(client: Client, name: str, **arguments: object) -> Json:
    return client.request(f"dapdbg/{name}", token=os.environ.get("DAPDBG_TOKEN", ""), **arguments)


def visit(options: argparse.Namespace, work: Callable[[Screen, Client], None]) -> int:
    """Reaches the job that the options name, calls `work`, and returns an exit status."""
    try:
        client = connect_to_pid(options.pid) if options.pid else Client.connect(options.address)
        client.initialize()
        work(Screen(sys.stdout), client)
    except DapError as error:
        Screen(sys.stderr).line(f"dapdbg: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `dapdbg stacks | head`. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
