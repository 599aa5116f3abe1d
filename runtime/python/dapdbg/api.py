"""Starts and controls debugging from inside the program. Each function works on any thread."""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._base.addresses import spell_address
from dapdbg._integrations.stdlib import explicit_stops
from dapdbg._startup import adapter, ranks, recording, session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import TextIO

    from _typeshed import OptExcInfo

#: The properties of debugpy's `configure`. All but the first concern its own adapter, or Qt.
_PROPERTIES = {"subProcess": bool, "python": str, "pythonEnv": dict, "qt": str}


def configure(properties: Mapping[str, object] | None = None, /, **more: object) -> None:
    """`subProcess=False` leaves alone the children that this process starts from now on."""
    given = {**(properties or {}), **more}
    for name, value in given.items():
        if name not in _PROPERTIES:
            raise ValueError(f"there is no property {name!r}, only {', '.join(_PROPERTIES)}")
        if not isinstance(value, _PROPERTIES[name]):
            raise ValueError(f"{name} must be a {_PROPERTIES[name].__name__}, not {value!r}")
    if "subProcess" in given:
        session.follow_children(bool(given["subProcess"]))


def log_to(place: str | os.PathLike[str] | TextIO, /) -> None:
    """Has the adapter that `listen` or `connect` starts log to a file, a folder or a stream."""
    adapter.log_place = os.path.abspath(place) if isinstance(place, str | os.PathLike) else place
    if _runtime.is_joined():
        notice = "dapdbg: log_to() has no effect on an adapter that is running. Use --log-to.\n"
        _runtime.output("console", notice, "log_to")


def listen(
    address: int | tuple[str, int] = 5678, *, in_process_debug_adapter: bool = False
) -> tuple[str, int]:
    """Lets clients attach on a port, and returns the host and port. Port 0 picks one.

    The host is 127.0.0.1 unless given. In a process that is being debugged already, it opens no
    second port, and returns the job's, or `address` if the job has none. Ranks of one job
    that ask for the same port share it. The keyword is debugpy's, and changes nothing.
    """
    return adapter.open_session("--listen", address)


def connect(
    address: int | tuple[str, int],
    *,
    access_token: str | None = None,
    parent_session_pid: int | None = None,
) -> tuple[str, int]:
    """Connects to a client that is listening, and returns its host and port.

    `access_token` takes the place of DAPDBG_TOKEN. The other keyword changes nothing.
    """
    if access_token is not None and not _runtime.is_joined():
        os.environ["DAPDBG_TOKEN"] = access_token
    return adapter.open_session("--connect", address)


def join(address: int | str | tuple[str, int], *, token: str | None = None) -> None:
    """Makes this process, and those that it starts, part of the job that listens at `address`.

    It does nothing in a process that is being debugged already. Raises ConnectionError.
    """
    link = address if isinstance(address, str) else spell_address(address)
    with adapter.lock:
        if _runtime.is_joined():
            return
        if token is not None:
            os.environ["DAPDBG_TOKEN"] = token
        try:
            session.join(link, is_root=False)
        except ConnectionError as error:
            os.environ.pop("DAPDBG_LINK", None)
            raise ConnectionError(f"cannot join the job at {link}: {error}") from None


def record(
    folder: str | os.PathLike[str] = ".",
    *,
    stall: float | None = None,
    hold: float | None = None,
    depth: int | None = None,
    seconds: float | None = None,
    megabytes: float | None = None,
) -> None:
    """Records the failures of this process, and of those that it starts, to a file in `folder`.

    It opens no port, and does nothing in a job that is recorded already. Ranks of one job share a
    file. `stall` is the number of seconds without progress that count as a failure, and `hold`
    the number of minutes that a failed thread waits for a client. The others are the limits on a
    recording: levels below each variable, time to write it, and size.
    """
    given = {
        "stall": stall,
        "hold": hold,
        "depth": depth,
        "seconds": seconds,
        "megabytes": megabytes,
    }
    settings = recording.settings_from_environment()
    settings |= {
        name: recording.check(name, it, name) for name, it in given.items() if it is not None
    }
    with adapter.lock:
        root = os.getppid() if ranks.job_key() else os.getpid()
        recording.start(os.fsdecode(folder), settings, root)


class _WaitForClient:
    def __call__(self) -> None:
        """Blocks until a client has attached and set its breakpoints."""
        if not _runtime.is_joined():
            raise RuntimeError("call dapdbg.listen() or dapdbg.connect() before wait_for_client()")
        _runtime.wait_for_client(False)

    def cancel(self) -> None:
        """Lets the threads that are waiting go on without a client."""
        _runtime.cancel_waits()


wait_for_client = _WaitForClient()


def is_client_connected() -> bool:
    return _runtime.has_client()


def breakpoint() -> None:
    """Stops the calling thread, if a client is attached."""
    _runtime.stop_here(sys._getframe(1))


def trigger_exception_handler(
    exception: BaseException | OptExcInfo | None = None, /, as_uncaught: bool = True
) -> None:
    """Stops where a caught exception was raised: by default, the one being handled.

    With `as_uncaught`, it stops only if the client's `uncaught` filter would.
    """
    found = sys.exc_info() if exception is None else exception
    match found:
        case BaseException() as error:
            traceback = error.__traceback__
        case (_, BaseException() as error, traceback):
            pass
        case (None, None, None):
            return
        case _:
            raise TypeError(f"expected an exception, or what sys.exc_info() gives, not {found!r}")
    if traceback and (not as_uncaught or _runtime.client_filter_matches("uncaught", error)):
        explicit_stops.stop_for(error, traceback, sys._getframe(1))


def trace_this_thread(is_wanted: bool, /) -> None:
    """False has the calling thread pass breakpoints, until it calls this with True."""
    _runtime.trace_this_thread(bool(is_wanted))


def debug_this_thread() -> None:
    """Undoes `trace_this_thread(False)`. Every thread is debugged without it."""
    trace_this_thread(True)
