"""Starts and controls debugging from inside the program. Each function works on any thread."""

from __future__ import annotations

import _thread
import os
import sys

from dapdbg import _runtime, session

_lock = _thread.allocate_lock()


def listen(address: int | tuple[str, int] = 5678) -> tuple[str, int]:
    """Lets clients attach on a port, and returns the host and port. Port 0 picks one.

    The host is 127.0.0.1 unless given. In a process that is being debugged already, it opens no
    second port, and returns the job's, or `address` if the job has none.
    """
    return open_session("--listen", address)


def connect(address: int | tuple[str, int]) -> None:
    """Connects to a client that is listening."""
    open_session("--connect", address)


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


def open_session(flag: str, address: int | tuple[str, int], *more: str) -> tuple[str, int]:
    """Starts an adapter with these flags and joins it. For dapdbg's own modules."""
    wanted = _spell(address)
    with _lock:
        if not _runtime.is_joined():
            link, os.environ["DAPDBG_ADDRESS"] = _start_adapter(flag, wanted, *more)
            session.join(link, is_root=True)
    host, _, port = os.environ.get("DAPDBG_ADDRESS", wanted).rpartition(":")
    return host.strip("[]"), int(port)


def _spell(address: object) -> str:
    match address:
        case int(port) if not isinstance(port, bool) and 0 <= port <= 65535:
            return f"127.0.0.1:{port}"
        case (str(host), int(port)) if 0 <= port <= 65535:
            return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    raise ValueError(f"expected a port from 0 to 65535, or (host, port), not {address!r}")


def _start_adapter(*flags: str) -> list[str]:
    """Returns the address of its link, and the one that clients use."""
    import subprocess

    from dapdbg.__main__ import ADAPTER

    command = [ADAPTER, *flags, "--caller", str(os.getpid())]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    addresses = ended.stdout.split()
    if len(addresses) != 2:
        raise RuntimeError(ended.stderr.strip().removeprefix("dapdbg: "))
    return addresses
