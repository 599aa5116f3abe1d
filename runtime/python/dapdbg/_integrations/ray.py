"""Ray's workers. Their heartbeats come from a native process, so a stop does not touch them."""

from __future__ import annotations

import inspect
import os
import sys
from _thread import get_native_id
from typing import Any

from dapdbg._pipeline.callbacks import Callback
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

#: The task or the actor's method that each thread is running, by native id.
_tasks: dict[int, str] = {}


def adapt(integration: Integration) -> None:
    """Ray calls the user's function from Cython, having looked it up in this manager."""

    def on_looked_up(_arguments: object, _keywords: object, info: Any) -> Any:
        name = info.function_name.removeprefix("__main__.")
        return info._replace(function=_guard(integration, info.function, name))

    integration.need("FunctionExecutionInfo", fields=("function", "function_name"))
    integration.patch("FunctionActorManager.get_execution_info", convert=on_looked_up)
    integration.provide(registry.process_names, _name_process)
    integration.provide(registry.thread_names, _name_thread)
    integration.provide(registry.originals, _original_of)


def _guard(integration: Integration, function: Any, name: str) -> Any:
    # Ray tells these apart by their type, and their bodies run after the call has returned.
    body = getattr(function, "method", function)
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(test(inspect.unwrap(body)) for test in lazy):
        return function

    def enter(*_call: object) -> None:
        _tasks[get_native_id()] = name

    def leave(*_call: object) -> None:
        _tasks.pop(get_native_id(), None)

    def describe(_frame: object, position: Position) -> None:
        position.stage, position.task = "task", name

    guarded = integration.wrap(function, **Callback("task", function, describe).hooks())
    return integration.wrap(guarded, before=enter, after=leave, failed=leave)


def _original_of(exception: BaseException) -> BaseException | None:
    """`ray.get` raises a `RayTaskError` around what the task raised."""
    cause = vars(exception).get("cause")
    is_wrapper = type(exception).__name__.startswith("RayTaskError")
    return cause if is_wrapper and isinstance(cause, BaseException) else None


def _name_process() -> str:
    is_worker = bool(sys.argv) and os.path.basename(sys.argv[0]) == "default_worker.py"
    return f"Ray worker {os.getpid()}" if is_worker else ""


def _name_thread(thread: int) -> str:
    name = _tasks.get(thread)
    return "" if name is None else f"task {name}"
