"""Arranges for a stopped thread to go back to the start of its stage.

adapter/core/replay.cpp asks, and runtime/cpython/stops/replay.hpp does the unwinding.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dapdbg import _runtime
from dapdbg._base.errors import QueryError
from dapdbg._inspector import evaluation, stops
from dapdbg._pipeline import positions
from dapdbg._pipeline.boundary import Batch, Replay
from dapdbg._pipeline.reload import edits


def prepare_replay(thread: int, depth: int) -> dict[str, Any]:
    stop = _stop_of(thread)
    boundary = stop.boundary_around(evaluation.Console.at(thread, depth).frame, depth)
    if boundary is None:
        raise QueryError(
            "only a pipeline stage that is under way can be restarted, such as a DataLoader's "
            "sample, a py_function or a pool's task, and only if it began with the client attached"
        )
    if stops.position_of(thread).stage == "generator":
        raise QueryError("a generator cannot be replayed: it cannot go back to where it was")
    if boundary.obstacle:
        raise QueryError(f"this {boundary.name} cannot be replayed: {boundary.obstacle}")
    edits.apply()
    stop.replay = Replay(boundary)
    _runtime.output(
        "console", f"Replaying the {boundary.name}. {boundary.caveat()}".strip() + "\n", ""
    )
    top = stops.stack_of(thread)[0].frame
    is_in_user_code = top is not None and _runtime.owner_of(top.f_code.co_filename) == "user"
    return {"stops": boundary.runs_user_code or is_in_user_code}


def reload_edits(_thread: int) -> dict[str, Any]:
    edits.apply()
    return {}


def on_continue(thread: int, plan: Callable[[Batch], Replay]) -> None:
    _stop_of(thread).replay = plan_for_batch(thread, plan)


def plan_for_batch(thread: int, plan: Callable[[Batch], Replay]) -> Replay:
    """Changes nothing, so it also tells whether the plan can be carried out."""
    batch = positions.locate(positions.callers(_stop_of(thread).frame)).contents
    if batch is None:
        raise QueryError("this thread is not making a DataLoader's batch, or has already left it")
    try:
        return plan(batch)
    except ValueError as error:
        raise QueryError(str(error)) from None


def _stop_of(thread: int) -> stops.Stop:
    if (stop := stops.parked.get(thread)) is None:
        raise QueryError("the thread is in native code. Wait for it to reach a line.")
    return stop
