"""Sends `breakpoint()`, `pdb.set_trace()` and `pdb.post_mortem()` to the client.

pdb needs a terminal, which a worker lacks, and a SIGINT handler, which a pool thread cannot set.
"""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._base.imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType
    from typing import Any

_original_hook = sys.breakpointhook


def install() -> None:
    sys.breakpointhook = _breakpoint
    when_imported("pdb", _adapt_pdb)


def stop_for(
    exception: BaseException, traceback: TracebackType | None, caller: FrameType | None
) -> None:
    """Stops where an exception was raised, because the program asks."""
    if _runtime.has_client():
        from dapdbg._pipeline import failures

        own = exception.__traceback__
        try:
            failures.stop("uncaught", exception.with_traceback(traceback), caller)
        finally:
            exception.with_traceback(own)


def _breakpoint(*arguments: Any, **keywords: Any) -> Any:
    chosen = "" if sys.flags.ignore_environment else os.environ.get("PYTHONBREAKPOINT", "")
    if chosen not in ("", "pdb.set_trace", "dapdbg.breakpoint"):
        return _original_hook(*arguments, **keywords)
    return _runtime.stop_here(sys._getframe().f_back)


def _adapt_pdb(pdb: Any) -> None:
    def set_trace(*, header: str | None = None, **_options: object) -> None:
        if header is not None:
            _runtime.output("console", f"{header}\n", "")
        _runtime.stop_here(sys._getframe().f_back)

    def post_mortem(t: TracebackType | BaseException | None = None) -> None:
        exception = t if isinstance(t, BaseException) else _exception_of(t)
        stop_for(exception, exception.__traceback__, sys._getframe().f_back)

    pdb.set_trace = set_trace
    pdb.post_mortem = post_mortem


def _exception_of(traceback: TracebackType | None) -> BaseException:
    """A traceback does not know its exception, but is nearly always the latest one's."""
    handled = sys.exc_info()[1]
    if traceback is None:
        if handled is None:
            raise ValueError("post_mortem() needs a traceback while no exception is being handled")
        return handled
    for known in (handled, getattr(sys, "last_value", None)):
        if isinstance(known, BaseException) and known.__traceback__ is traceback:
            return known
    return Exception("post_mortem() was given only a traceback").with_traceback(traceback)
