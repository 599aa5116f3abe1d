"""Arranges for a stopped thread to go back to the start of its stage.

adapter/core/replay.cpp asks, and runtime/cpython/stops/replay.hpp does the unwinding.
"""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import QueryError
from dapdbg._inspector import stops
from dapdbg._pipeline import failures, history, positions
from dapdbg._pipeline.stage import Replay
from dapdbg._state import alterations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from dapdbg._pipeline.stage import Batch


def prepare_replay(thread: int, depth: int) -> dict[str, Any]:
    stop = _stop_of(thread)
    boundary = stop.stages_around([stops.entry_at(thread, depth)])[0]
    if boundary is None:
        raise QueryError(
            "only a pipeline stage that is under way can be restarted, such as a DataLoader's "
            "sample, a py_function or a pool's task, and only if it began with the client attached"
        )
    if stops.position_of(thread).stage == "generator":
        raise QueryError("a generator cannot be replayed: it cannot go back to where it was")
    if boundary.obstacle:
        raise QueryError(f"this {boundary.name} cannot be replayed: {boundary.obstacle}")
    stack = [entry.frame for entry in stop.calls() if entry.frame]
    position = positions.Position()
    in_stage = [each for each in positions.walk(stack, position) if position.boundary]
    _apply_edits([*in_stage, *failures.frames_of(stop.exception or BaseException())])
    stop.replay = Replay(boundary)
    _runtime.output(
        "console", f"Replaying the {boundary.name}. {boundary.caveat()}".strip() + "\n", ""
    )
    top = stops.stack_of(thread)[0].frame
    is_in_user_code = top is not None and _runtime.owner_of(top.f_code.co_filename) == "user"
    return {"stops": boundary.runs_user_code or is_in_user_code}


def reload_edits(_thread: int) -> dict[str, Any]:
    _apply_edits([])
    return {}


def _apply_edits(replayed: list[FrameType]) -> None:
    from dapdbg._pipeline.reload import edits  # It imports much, and few stops need it.

    edits.apply([frame.f_code for frame in replayed])


def on_continue(thread: int, plan: Callable[[Batch], Replay | None]) -> None:
    _stop_of(thread).replay = plan_for_batch(thread, plan)
    alterations.note()


def plan_for_batch(thread: int, plan: Callable[[Batch], Replay | None]) -> Replay | None:
    """Changes nothing, so it also tells whether the plan can be carried out."""
    live = positions.locate(frames.callers(_stop_of(thread).frame)).contents
    batch = stops.position_of(thread).contents
    # A batch that an exception has left is in its traceback, but is no longer being made.
    batch = batch if live is not None or isinstance(batch, history.Delivery) else None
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
