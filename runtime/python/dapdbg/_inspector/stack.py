"""A thread's stack as the client sees it, and moving its top frame to another line."""

from __future__ import annotations

import _thread
import os
import sys

from dapdbg import _runtime
from dapdbg._base.errors import QueryError
from dapdbg._base.quiet import Ignoring
from dapdbg._inspector import sources, stops
from dapdbg._state import alterations, generated, moved_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._inspector.queries import Reply
    from dapdbg._inspector.rows import Entry


def stack(thread: int) -> Reply:
    entries = stops.stack_of(thread)
    stop = stops.parked.get(thread)
    stages = stop.stages_around(entries) if stop else [None] * len(entries)
    return {
        "items": [
            {**describe(entry), "can_restart": stage is not None}
            for entry, stage in zip(entries, stages, strict=True)
        ]
    }


def describe(entry: Entry) -> Reply:
    if entry.site is not None:
        name, filename, line = entry.site
        module_globals: dict[str, object] = {}
    elif entry.frame is not None:
        code = entry.frame.f_code
        name, line = code.co_name, moved_lines.in_file(code, entry.line)
        if (rewrite := generated.rewrites.get(code.co_filename)) is not None:
            name = rewrite.original_name(name, line)
            filename, line = rewrite.origin_of(line)
        else:
            filename = _runtime.source_path(code)
        module_globals = entry.frame.f_globals
    else:
        return {"name": entry.label, "label": True}
    path, real_path = sources.locate(filename, module_globals)
    return {
        "name": name,
        "path": path,
        "real_path": real_path,
        "line": line,
        "user_code": not entry.is_dimmed,
    }


def jump(thread: int, path: str, line: int) -> Reply:
    stop = stops.parked.get(thread)
    if (
        stop is None
        or stop.frame is None
        or not stop.is_at_line
        or thread != _thread.get_native_id()
    ):
        raise QueryError("the thread is in the middle of a line. Step to the next one first.")
    frame = stop.frame
    if os.path.realpath(path) != os.path.realpath(_runtime.source_path(frame.f_code)):
        raise QueryError(f"a jump must stay in the function {frame.f_code.co_name}")
    if (target := moved_lines.in_code(frame.f_code, line)) is None:
        raise QueryError(f"this call began before the file was edited, and has no line {line}")
    tracer = frame.f_trace
    try:
        if sys.version_info < (3, 12) and tracer is None:
            frame.f_trace = lambda *_event: None  # Only a frame that has one may jump.
        with Ignoring():
            frame.f_lineno = target  # type: ignore[misc]
        alterations.note()
    except ValueError as error:
        raise QueryError(f"cannot jump to line {line}: {error}") from None
    finally:
        if frame.f_trace is not tracer:
            del frame.f_trace
    return {}
