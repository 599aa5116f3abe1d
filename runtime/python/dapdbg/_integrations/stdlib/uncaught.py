"""The `uncaught` filter: stops when an exception ends a thread or a process.

Only then is it certain that nothing handles it. Its traceback still holds every frame's locals.
"""

from __future__ import annotations

import atexit
import sys

from dapdbg import _runtime
from dapdbg._base.imports import when_imported
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_is_watching = False


def install() -> None:
    config.listeners.append(_watch_if_wanted)


def report(exception: object, caller: FrameType | None) -> None:
    """Stops for an exception, unless it has been stopped for."""
    if isinstance(exception, BaseException) and _runtime.filter_matches("uncaught", exception):
        from dapdbg._pipeline import failures, reported

        if not reported.has(exception):
            failures.stop("uncaught", exception, caller)


def _watch_if_wanted() -> None:
    global _is_watching
    if _is_watching or config.filter_condition("uncaught") is None:
        return
    _is_watching = True
    sys.excepthook = _runtime.Intercept(sys.excepthook, before=_on_main_failure)
    sys.unraisablehook = _runtime.Intercept(sys.unraisablehook, before=_on_unraisable)
    atexit.register(_on_exit)
    when_imported("threading", _watch_threads)
    when_imported("multiprocessing.process", _watch_processes)


def _on_main_failure(arguments: _runtime.Arguments, _keywords: object) -> None:
    if len(arguments) == 3:
        report(arguments[1], None)


def _on_exit() -> None:
    """Catches what an excepthook of the program's own kept from us."""
    exception = getattr(sys, "last_value", None)
    traceback = getattr(exception, "__traceback__", None)
    if traceback is not None and traceback.tb_frame.f_globals.get("__name__") in (
        "__main__",
        "runpy",
    ):
        report(exception, None)


def _on_unraisable(arguments: _runtime.Arguments, _keywords: object) -> None:
    # With no frame below, it ended a `_thread` or a native thread's callback, not just a `__del__`.
    if sys._getframe().f_back is None:
        report(arguments[0].exc_value, None)


def _watch_threads(threading: Any) -> None:
    def on_failure(arguments: _runtime.Arguments, _keywords: object) -> None:
        report(arguments[0].exc_value, None)

    threading.excepthook = _runtime.Intercept(threading.excepthook, before=on_failure)


def _watch_processes(process: Any) -> None:
    """A `Process` prints the exception from `run` itself, and calls no hook."""

    def on_failure(_arguments: object, _keywords: object, exception: BaseException) -> None:
        caller = sys._getframe().f_back
        if caller is not None and caller.f_code.co_name == "_bootstrap":
            report(exception, caller)

    def on_start(arguments: _runtime.Arguments, _keywords: object) -> None:
        kind = type(arguments[0])
        if not isinstance(kind.run, _runtime.Intercept):
            kind.run = _runtime.Intercept(kind.run, failed=on_failure)

    base = process.BaseProcess
    base._bootstrap = _runtime.Intercept(base._bootstrap, before=on_start)
