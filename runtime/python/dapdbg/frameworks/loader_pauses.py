"""Keeps a DataLoader from timing out on, or killing, a worker that the user is looking at."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg.frameworks import pauses

#: What a loader gives each worker to leave by itself, before it terminates it.
_GRACE_SECONDS = 5.0
_SHORTEST_WAIT = 0.2

_workers: weakref.WeakSet[BaseProcess] = weakref.WeakSet()


def adapt(dataloader: Any) -> None:
    iterator = dataloader._MultiProcessingDataLoaderIter
    pauses.wrap_method(iterator, "_try_get_data", _get_data)
    # The loader terminates its workers, and so does multiprocessing at exit.
    pauses.wrap_method(BaseProcess, "terminate", _terminate)
    for name in ("_reset", "_shutdown_workers"):
        setattr(iterator, name, _runtime.Intercept(getattr(iterator, name), before=_note_workers))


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


def _note_workers(arguments: _runtime.Arguments, _keywords: _runtime.Keywords) -> None:
    _workers.update(getattr(arguments[0], "_workers", ()))


def _terminate(terminate: Callable[[BaseProcess], None], process: BaseProcess) -> None:
    def is_held() -> bool:
        return process in _workers and process.pid in pauses.stopped_pids()

    if is_held():
        pauses.tell(f"a DataLoader is shutting down, and waits for its worker (pid {process.pid}).")
    while is_held():
        pauses.wait_while(is_held)
        process.join(_GRACE_SECONDS)
    terminate(process)


def describe_wait(frames: list[FrameType]) -> tuple[str, int] | None:
    """The batch that a stack is waiting for, if any, and the pid of the worker that owes it."""
    from dapdbg.frames import read_locals

    for frame in frames:
        if frame.f_code.co_name == "_get_data" and frame.f_code.co_filename.endswith(
            "dataloader.py"
        ):
            iterator = read_locals(frame)["self"]
            batch = iterator._rcvd_idx
            if (task := iterator._task_info.get(batch)) is not None:
                return f"awaits batch {batch} from worker {task[0]}", iterator._workers[task[0]].pid
    return None
