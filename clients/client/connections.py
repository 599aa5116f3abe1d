"""The ways to an adapter: a new one, a job's port, or one of a job's processes."""

from __future__ import annotations

import os
import socket
import struct
import subprocess
import sys

from dapdbg._base import job_roots
from dapdbg._base.process import ADAPTER

from .dap import Client, DapError, Handlers


def start_adapter(
    handlers: Handlers | None = None, *, executable: str = ADAPTER, log_to: str | None = None
) -> Client:
    """The adapter launches programs with this interpreter, and ends when the connection does."""
    words = ["--python", sys.executable, *(["--log-to", log_to] if log_to else [])]
    ours, theirs = socket.socketpair()
    with theirs:
        # In a session of its own, where Ctrl-C does not reach it.
        subprocess.Popen(
            [executable, "--stdio", *words],
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            start_new_session=True,
        )
    return Client(ours, handlers)


def connect_to_pid(pid: int) -> Client:
    """A job that an editor launched has no port, but its link takes clients too."""
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            entries = (os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0"))
            link = {name: value for name, _, value in entries}.get("DAPDBG_LINK")
        link = link or job_roots.link_of(pid)
        owner = os.stat(f"/proc/{pid}").st_uid
        if link is None:
            raise NotStartedByUs(
                f"dapdbg did not start process {pid}. If its job listens, give the port."
            )
        return connect_to_link(link, owner)
    except OSError as error:
        raise DapError(f"cannot reach the job of process {pid}: {error.strerror}") from None


def connect_to_link(link: str, owner: int) -> Client:
    """`link` is a value of DAPDBG_LINK, and `owner` the job's user. Raises OSError too."""
    if not link.startswith("@"):
        return Client.connect(link)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("\0" + link[1:])
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
    if struct.unpack("iII", peer)[1] not in (0, owner):
        raise DapError("the job's link belongs to another user")
    return Client(connection)


class NotStartedByUs(DapError):
    """The process's environment names no link."""
