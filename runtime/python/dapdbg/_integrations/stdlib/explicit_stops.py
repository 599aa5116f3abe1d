"""Sends `breakpoint()`, `pdb.set_trace()` and `pdb.post_mortem()` to the client.

pdb needs a terminal, which a worker lacks, and a SIGINT handler, which a pool thread cannot set.
"""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

    from dapdbg._runtime import Arguments, Keywords
    from dapdbg._state.integration import Integration

#: A process, such as a notebook's kernel, that can show pdb's prompt while it has no client.
prompting_pid: int | None = None


def adapt_builtin(integration: Integration) -> None:
    integration.patch("breakpoint", instead=_on_breakpoint)
    # debugpy replaces even `sys.__breakpointhook__`, so that may be no function of CPython's.
    if isinstance(sys.__breakpointhook__, type(len)):
        integration.patch("sys:__breakpointhook__", instead=_on_default_hook)


def adapt_pdb(integration: Integration) -> None:
    integration.patch("set_trace", instead=_on_set_trace)
    integration.patch("post_mortem", instead=_on_post_mortem)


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


def _is_left_to_pdb() -> bool:
    """A job that is only recorded or profiled is not being debugged, so it acts as a plain one."""
    only_records = config.is_recording() and "DAPDBG_ADDRESS" not in os.environ
    is_plain = only_records or bool(config.option("observeOnly"))
    return (is_plain or os.getpid() == prompting_pid) and not _runtime.has_client()


def _on_breakpoint(*_call: object) -> object:
    """Merely importing debugpy or pydevd takes the hook, which then does nothing."""
    home = str(getattr(getattr(sys, "breakpointhook", None), "__module__", ""))
    is_taken = home.lstrip("_").startswith(("pydev", "debugpy"))
    return _stop_unless_chosen(sys._getframe().f_back) if is_taken else NotImplemented


def _on_default_hook(*_call: object) -> object:
    return _stop_unless_chosen(sys._getframe().f_back)


def _stop_unless_chosen(frame: FrameType | None) -> object:
    chosen = "" if sys.flags.ignore_environment else os.environ.get("PYTHONBREAKPOINT", "")
    if chosen not in ("", "pdb.set_trace", "dapdbg.breakpoint") or _is_left_to_pdb():
        return NotImplemented
    _runtime.stop_here(frame)
    return None


def _on_set_trace(_arguments: Arguments, keywords: Keywords) -> object:
    if _is_left_to_pdb():
        return NotImplemented
    if keywords and (header := keywords.get("header")) is not None:
        _runtime.output("console", f"{header}\n", "")
    _runtime.stop_here(sys._getframe().f_back)
    return None


def _on_post_mortem(arguments: Arguments, keywords: Keywords) -> object:
    if _is_left_to_pdb():
        return NotImplemented
    given = arguments[0] if arguments else (keywords or {}).get("t")
    exception = given if isinstance(given, BaseException) else _exception_of(given)
    if exception is None:
        return NotImplemented  # pdb has the words for that.
    stop_for(exception, exception.__traceback__, sys._getframe().f_back)
    return None


def _exception_of(traceback: TracebackType | None) -> BaseException | None:
    """A traceback does not know its exception, but is nearly always the latest one's."""
    handled = sys.exc_info()[1]
    if traceback is None:
        return handled
    for known in (handled, getattr(sys, "last_value", None)):
        if isinstance(known, BaseException) and known.__traceback__ is traceback:
            return known
    return Exception("post_mortem() was given only a traceback").with_traceback(traceback)
