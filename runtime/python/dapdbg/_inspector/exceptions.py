"""The exception that a thread is stopped for, with its causes."""

from __future__ import annotations

import builtins
import traceback
from typing import Any

from dapdbg._base.errors import QueryError, message_of
from dapdbg._inspector import stops

_MOST_NESTED = 20
_MOST_MEMBERS = 50


def exception(thread: int) -> dict[str, Any]:
    stop = stops.parked.get(thread)
    if stop is None or stop.exception is None:
        raise QueryError("this thread is not stopped for an exception")
    described = _describe(stop.exception, set(), 0)
    if stop.incident is not None and stop.incident.note:
        described["message"] += f"\n{stop.incident.note}"
    return described


def _describe(error: BaseException, seen: set[int], depth: int) -> dict[str, Any]:
    seen.add(id(error))
    kind = type(error)
    module = "" if kind.__module__ == "builtins" else f"{kind.__module__}."
    inner = [] if depth >= _MOST_NESTED else _inner(error)
    return {
        "type": kind.__name__,
        "qualified_type": module + kind.__qualname__,
        "message": message_of(error),
        "traceback": "".join(traceback.format_tb(error.__traceback__)),
        "inner": [_describe(each, seen, depth + 1) for each in inner if id(each) not in seen],
    }


def _inner(error: BaseException) -> list[BaseException]:
    is_group = isinstance(error, getattr(builtins, "BaseExceptionGroup", ()))
    members = list(getattr(error, "exceptions", ()))[:_MOST_MEMBERS] if is_group else []
    cause = error.__cause__
    if cause is None and not error.__suppress_context__:
        cause = error.__context__
    return members if cause is None else [*members, cause]
