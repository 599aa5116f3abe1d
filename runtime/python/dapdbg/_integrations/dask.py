"""Dask's distributed workers."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.frames import read_locals
from dapdbg._pipeline import boundary, pauses, positions, reported
from dapdbg._state import config


def adapt(module: Any) -> None:
    def name_process() -> str:
        workers = list(module.Worker._instances)
        return f"Dask worker {workers[0].name}" if len(workers) == 1 else ""

    def warn_of_heartbeat() -> None:
        # A task's stop leaves the event loop running, and with it the heartbeat. A pause does not.
        if config.is_pausing() and len(module.Worker._instances) > 0:
            pauses.tell(
                "a paused Dask worker sends no heartbeat, and its scheduler drops it after "
                "`distributed.scheduler.worker-ttl` (5 minutes). For a long pause, raise that.",
                once="dask",
            )

    positions.add_reader(module._run_task, _read_task)
    positions.process_namers.append(name_process)
    positions.thread_namers.append(_name_thread)
    module._run_task_simple = _guarding(module._run_task_simple)
    pauses.on_change(warn_of_heartbeat)


def _guarding(run: Callable[..., Any]) -> Callable[..., Any]:
    """`run` catches what its task raises, so the guard goes between the two."""

    @wraps(run)  # A process pool pickles it by name.
    def run_guarded(task: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        guarded = _runtime.Intercept(
            boundary.guard(task), failed=lambda _arguments, _keywords, error: reported.pack(error)
        )
        return run(guarded, *arguments, **keywords)

    return run_guarded


def _read_task(frame: FrameType, position: positions.Position) -> None:
    variables = read_locals(frame)
    position.stage = "task"
    position.task = str(variables["key"])
    position.worker = variables["execution_state"]["worker"].name
    position.boundary = boundary.TASK


def _name_thread(thread: int) -> str:
    position = positions.locate(_runtime.frames(thread))
    is_dasks = position.task is not None and position.boundary is boundary.TASK
    return f"task {position.task}" if is_dasks and position.worker is not None else ""
