"""Starts and controls debugging from inside the program. Each function works on any thread."""

from __future__ import annotations

import _thread
import os
import sys

from dapdbg import _runtime, cluster, session

_ATTEMPTS = 5

_lock = _thread.allocate_lock()


def listen(address: int | tuple[str, int] = 5678) -> tuple[str, int]:
    """Lets clients attach on a port, and returns the host and port. Port 0 picks one.

    The host is 127.0.0.1 unless given. In a process that is being debugged already, it opens no
    second port, and returns the job's, or `address` if the job has none. Ranks of one job
    that ask for the same port share it.
    """
    return open_session("--listen", address)


def connect(address: int | tuple[str, int]) -> None:
    """Connects to a client that is listening."""
    open_session("--connect", address)


def join(address: int | str | tuple[str, int], *, token: str | None = None) -> None:
    """Makes this process, and those that it starts, part of the job that listens at `address`.

    It does nothing in a process that is being debugged already. Raises ConnectionError.
    """
    link = address if isinstance(address, str) else spell_address(address)
    with _lock:
        if _runtime.is_joined():
            return
        if token is not None:
            os.environ["DAPDBG_TOKEN"] = token
        try:
            session.join(link, is_root=False)
        except ConnectionError as error:
            os.environ.pop("DAPDBG_LINK", None)
            raise ConnectionError(f"cannot join the job at {link}: {error}") from None


def wait_for_client() -> None:
    """Blocks until a client has attached and set its breakpoints."""
    if not _runtime.is_joined():
        raise RuntimeError("call dapdbg.listen() or dapdbg.connect() before wait_for_client()")
    _runtime.wait_for_client(False)


def is_client_connected() -> bool:
    return _runtime.has_client()


def breakpoint() -> None:
    """Stops the calling thread, if a client is attached."""
    _runtime.stop_here(sys._getframe(1))


def debug_this_thread() -> None:
    """Does nothing, since every thread is debugged. A program written for debugpy may call it."""


def open_session(flag: str, address: int | tuple[str, int], *more: str) -> tuple[str, int]:
    """Starts an adapter with these flags and joins it. For dapdbg's own modules."""
    wanted = spell_address(address)
    with _lock:
        if not _runtime.is_joined():
            started = _start_adapter(flag, wanted, *more)
            link, os.environ["DAPDBG_ADDRESS"] = started or (wanted, wanted)
            session.join(link, is_root=started is not None)
    host, _, port = os.environ.get("DAPDBG_ADDRESS", wanted).rpartition(":")
    return host.strip("[]"), int(port)


def spell_address(address: object) -> str:
    match address:
        case int(port) if not isinstance(port, bool) and 0 <= port <= 65535:
            return f"127.0.0.1:{port}"
        case (str(host), int(port)) if 0 <= port <= 65535:
            return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    raise ValueError(f"expected a port from 0 to 65535, or (host, port), not {address!r}")


def _start_adapter(*flags: str) -> list[str] | None:
    """Returns the address of its link and the one that clients use, or None if a rank was first."""
    import subprocess

    from dapdbg.__main__ import ADAPTER

    command = [ADAPTER, *flags, "--caller", str(os.getpid())]
    key = cluster.job_key()
    environment = {**os.environ, cluster.JOB_VARIABLE: key}
    for _ in range(_ATTEMPTS):
        ended = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment
        )
        if len(addresses := ended.stdout.split()) == 2:
            return addresses
        if not key or ": in use" not in ended.stderr:
            break
        if is_ours := cluster.is_held_by_own_job(ended.stderr):
            return None
        if is_ours is not None:
            break
    raise RuntimeError(ended.stderr.strip().removeprefix("dapdbg: "))
