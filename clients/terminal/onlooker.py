"""What `dapdbg stacks` and `dapdbg top` share. They stop nothing, and work beside an editor."""

from __future__ import annotations

import argparse
import os
import socket
import struct
import sys
from collections.abc import Callable

from .dap import Client, DapError, Json
from .screen import Screen

Processes = list[Json]
#: Sends the request `dapdbg/NAME`, which every process of the job answers.
AskAll = Callable[[str], Processes]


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
        client = _connect_to_pid(options.pid) if options.pid else Client.connect(options.address)
        client.initialize()

        def ask_all(name: str) -> Processes:
            token = os.environ.get("DAPDBG_TOKEN", "")
            return list(client.request(f"dapdbg/{name}", token=token)["processes"])

        show(Screen(sys.stdout), ask_all)
    except DapError as error:
        Screen(sys.stderr).line(f"dapdbg: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `dapdbg stacks | head`. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _connect_to_pid(pid: int) -> Client:
    """A job that an editor launched has no port, but its link takes clients too."""
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            entries = (os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0"))
            link = {name: value for name, _, value in entries}.get("DAPDBG_LINK")
        if link is None:
            raise DapError(
                f"dapdbg did not start process {pid}. If its job listens, give the port."
            )
        if not link.startswith("@"):
            return Client.connect(link)
        connection = socket.socket(socket.AF_UNIX)
        connection.connect("\0" + link[1:])
    except OSError as error:
        raise DapError(f"cannot reach the job of process {pid}: {error.strerror}") from None
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
    if struct.unpack("iII", peer)[1] not in (0, os.stat(f"/proc/{pid}").st_uid):
        raise DapError(f"the link of process {pid} belongs to another user")
    return Client(connection)
