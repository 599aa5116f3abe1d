"""The exception that a thread is stopped for, with its causes."""

from __future__ import annotations

import builtins

from dapdbg import _runtime
from dapdbg._base.errors import QueryError, message_of
from dapdbg._inspector import rows, stops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_FRAMES = 200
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
    module = (
        ""
        if str(kind.__module__).partition(".")[0] in ("builtins", "dapdbg")
        else f"{kind.__module__}."
    )
    inner = [] if depth >= _MOST_NESTED else inner_of(error)
    return {
        "type": kind.__name__,
        "qualified_type": module + kind.__qualname__,
        "message": message_of(error),
        "traceback": _format_traceback(error),
        "inner": [_describe(each, seen, depth + 1) for each in inner if id(each) not in seen],
    }


def _format_traceback(error: BaseException) -> str:
    """Not with `traceback`, which a process that is out of descriptors could not import."""
    files: dict[str, list[bytes]] = {}
    text = ""
    for entry in reversed(rows.of_traceback(error)[:_MOST_FRAMES]):
        if entry.frame is None or entry.owner == "debugger":
            continue
        code = entry.frame.f_code
        if (path := code.co_filename) not in files:
            files[path] = _lines_of(path)
        text += f'  File "{path}", line {entry.line}, in {code.co_name}\n'
        for line in files[path][entry.line - 1 : entry.line]:
            text += f"    {line.decode(errors='replace').strip()}\n"
    return text


def _lines_of(path: str) -> list[bytes]:
    try:
        return _runtime.read_file(path).splitlines()
    except (OSError, ValueError):
        return []


def inner_of(error: BaseException) -> list[BaseException]:
    """A group's members, and then its cause or context."""
    is_group = isinstance(error, getattr(builtins, "BaseExceptionGroup", ()))
    members = list(getattr(error, "exceptions", ()))[:_MOST_MEMBERS] if is_group else []
    cause = error.__cause__
    if cause is None and not error.__suppress_context__:
        cause = error.__context__
    return members if cause is None else [*members, cause]
