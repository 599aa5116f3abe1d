"""`pydevd_pycharm`'s two functions, for a program that connects itself to PyCharm."""

from __future__ import annotations

import sys
import time

from dapdbg import _runtime
from dapdbg._startup import adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

__all__ = ["settrace", "stoptrace"]

_STOP_TIMEOUT_SECONDS = 5


def settrace(
    host: str | None = None,
    stdout_to_server: bool = False,
    stderr_to_server: bool = False,
    port: int | str = 5678,
    suspend: bool = True,
    trace_only_current_thread: bool = False,
    overwrite_prev_trace: bool = False,
    patch_multiprocessing: bool = False,
    stop_at_frame: FrameType | None = None,
    *,
    stdoutToServer: bool = False,
    stderrToServer: bool = False,
) -> None:
    """Connects to PyCharm's Python Debug Server, waits for its breakpoints, and then suspends.

    In a process that is being debugged already, it only suspends. Every thread and child process
    is debugged, whatever the three arguments after `suspend` say. The last two are the names that
    older releases gave the second and third. Raises ConnectionError.
    """
    if not _runtime.is_joined():
        shown = []
        if stdout_to_server or stdoutToServer:
            shown.append("--pydevd-stdout")
        if stderr_to_server or stderrToServer:
            shown.append("--pydevd-stderr")
        try:
            adapter.open_session("--pydevd", (host or "127.0.0.1", int(port)), *shown)
        except RuntimeError as error:
            raise ConnectionError(str(error)) from None
        _runtime.wait_for_client(False)
    if suspend:
        _runtime.stop_here(stop_at_frame or sys._getframe(1))


def stoptrace() -> None:
    """Disconnects the whole job from PyCharm. It runs on, and may call `settrace` again."""
    _runtime.request_disconnect()
    deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
    while _runtime.is_joined() and time.monotonic() < deadline:
        time.sleep(0.01)
