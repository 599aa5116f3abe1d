"""Dask: the workers of `distributed`, and its own schedulers, `threads` and `processes`."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._pipeline import failures, pauses, positions, reported
from dapdbg._pipeline.boundary import TASK
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def adapt_worker(integration: Integration) -> None:
    instances = integration.need("Worker._instances")

    def name_process() -> str:
        workers = list(instances)
        return f"Dask worker {getattr(workers[0], 'name', '')}" if len(workers) == 1 else ""

    def warn_of_heartbeat() -> None:
        # A task's stop leaves the event loop running, and with it the heartbeat. A pause does not.
        if config.is_pausing() and len(instances) > 0:
            pauses.tell(
                "a paused Dask worker sends no heartbeat, and its scheduler drops it after "
                "`distributed.scheduler.worker-ttl` (5 minutes). For a long pause, raise that.",
                once="dask",
            )

    def guard_task(arguments: Arguments, _keywords: object) -> Arguments:
        """The function catches what its task raises, so the guard goes between the two."""
        return integration.wrap(arguments[0], **TASK.hooks()), *arguments[1:]

    def on_unpacked(_arguments: object, _keywords: object, found: tuple[Any, ...]) -> None:
        reported.add_copy(found[1])

    integration.patch("_run_task_simple", "task", prepare=guard_task)
    integration.patch("distributed.core:clean_exception", after=on_unpacked)
    integration.read("_run_task", _read_task, "key", "execution_state")
    integration.provide(registry.process_names, name_process)
    integration.provide(registry.thread_names, _name_thread)
    integration.follow_config(warn_of_heartbeat)


def adapt_local(integration: Integration) -> None:
    """These schedulers pack a task's failure, and raise it again in the caller."""

    def on_packing(arguments: Arguments, _keywords: object) -> None:
        failures.report(arguments[0], sys._getframe().f_back)

    def watch_packing(arguments: Arguments, _keywords: object) -> Arguments | None:
        if not _runtime.is_observed():
            return None
        return *arguments[:5], integration.wrap(arguments[5], before=on_packing), *arguments[6:]

    parameters = ("key", "task_info", "dumps", "loads", "get_id", "pack_exception")
    integration.patch("execute_task", *parameters, prepare=watch_packing)
    integration.read("execute_task", _read_local_task, "key")
    integration.provide(registry.originals, _original_of)


def _original_of(exception: BaseException) -> BaseException | None:
    """`processes` raises its copy in `reraise`, wrapped in a `RemoteException` without tblib."""
    for frame in failures.frames_of(exception):
        if frame.f_code.co_name == "get_async" and frame.f_globals["__name__"] == "dask.local":
            is_wrapped = any(kind.__name__ == "RemoteException" for kind in type(exception).__mro__)
            return vars(exception).get("exception") if is_wrapped else exception
    return None


def _read_task(frame: FrameType, position: positions.Position) -> None:
    position.stage = "task"
    position.task = str(local(frame, "key"))
    position.worker = local(frame, "execution_state")["worker"].name
    position.boundary = TASK


def _read_local_task(frame: FrameType, position: positions.Position) -> None:
    position.stage, position.task = "task", str(local(frame, "key"))


def _name_thread(thread: int) -> str:
    position = positions.locate(_runtime.frames(thread))
    is_dasks = position.task is not None and position.boundary is TASK
    return f"task {position.task}" if is_dasks and position.worker is not None else ""
