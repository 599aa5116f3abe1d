"""Keeps a DataLoader from timing out on a worker that the user is looking at."""

from __future__ import annotations

from collections.abc import Callable
from types import FrameType
from typing import Any

from dapdbg._pipeline import pauses

_SHORTEST_WAIT = 0.2


def adapt(dataloader: Any) -> None:
    iterator = dataloader._MultiProcessingDataLoaderIter
    pauses.wrap_method(iterator, "_try_get_data", _get_data)


def _get_data(read: Callable[..., Any], iterator: Any, *arguments: Any, **keywords: Any) -> Any:
    """The time-out is one blocking read, so the time lost to stops is made up after it."""
    counted = pauses.seconds_stopped()
    outcome = read(iterator, *arguments, **keywords)
    while not outcome[0] and iterator._timeout > 0:
        owed = pauses.seconds_stopped() - counted
        if owed <= 0:
            break
        counted += owed
        outcome = read(iterator, max(owed, _SHORTEST_WAIT))
    return outcome


def describe_wait(frames: list[FrameType]) -> tuple[str, int] | None:
    """The batch that a stack is waiting for, if any, and the pid of the worker that owes it."""
    from dapdbg._base.frames import read_locals

    for frame in frames:
        if frame.f_code.co_name == "_get_data" and frame.f_code.co_filename.endswith(
            "dataloader.py"
        ):
            iterator = read_locals(frame)["self"]
            batch = iterator._rcvd_idx
            if (task := iterator._task_info.get(batch)) is not None:
                return f"awaits batch {batch} from worker {task[0]}", iterator._workers[task[0]].pid
    return None
