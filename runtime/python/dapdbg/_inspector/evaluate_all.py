"""This process's part of an evaluation that goes to the whole job at once."""

from __future__ import annotations

import os
import sys
import zlib
from types import FrameType
from typing import Any

from dapdbg import _runtime, render
from dapdbg._base.errors import summarize
from dapdbg._inspector import evaluation, stops, threads
from dapdbg._inspector.activity import own_frames

_LAUNCHERS = ("torch.distributed.run", "torch.distributed.launch")


def evaluate_here(parked: int, expression: str) -> dict[str, Any]:
    """In a parked thread's top frame, or else where the main thread is in the user's code."""
    thread = parked or os.getpid()
    if parked:
        frame = next((entry.frame for entry in stops.stack_of(thread) if entry.frame), None)
    elif _is_launcher():
        return {"is_launcher": True}
    else:
        frame = next(filter(_is_users, own_frames(thread)), None)
    name = threads.name_of(thread, dict(_runtime.threads()).get(thread))
    try:
        value = evaluation.Console(parked, frame).evaluate(expression)
    except Exception as error:
        return {"name": name, "error": summarize(error)}
    # Two values are called the same only if more of them agrees than a row has room for.
    whole = render.describe(value, full=True).text.encode(errors="backslashreplace")
    return {
        "name": name,
        "value": render.describe(value).text,
        "digest": f"{len(whole)}:{zlib.crc32(whole):x}",
    }


def _is_users(frame: FrameType) -> bool:
    return _runtime.owner_of(frame.f_code.co_filename) == "user"


def _is_launcher() -> bool:
    main = sys.modules["__main__"]
    module = getattr(getattr(main, "__spec__", None), "name", "")
    return module in _LAUNCHERS or os.path.basename(getattr(main, "__file__", "")) == "torchrun"
