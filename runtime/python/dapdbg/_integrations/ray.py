"""Ray's workers. Their heartbeats come from a native process, so a stop does not touch them."""

from __future__ import annotations

import os
import sys
from typing import Any

from dapdbg import _runtime
from dapdbg._pipeline import boundary, positions, reported

#: The task or the actor's method that each thread is running, by native id.
_tasks: dict[int, str] = {}


def adapt(function_manager: Any) -> None:
    """Ray calls the user's function from Cython, having looked it up in this manager."""
    manager = function_manager.FunctionActorManager
    look_up = manager.get_execution_info

    def get_execution_info(*arguments: Any, **keywords: Any) -> Any:
        info = look_up(*arguments, **keywords)
        return info._replace(
            function=_guard(info.function, info.function_name.removeprefix("__main__."))
        )

    manager.get_execution_info = get_execution_info
    positions.process_namers.append(_name_process)
    positions.thread_namers.append(_name_thread)
    reported.echo_tests.append(_is_echo)


def _guard(function: Any, name: str) -> Any:
    import inspect
    from _thread import get_native_id

    # Ray tells these apart by their type, and their bodies run after the call has returned.
    body = getattr(function, "method", function)
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(test(inspect.unwrap(body)) for test in lazy):
        return function

    def enter(*_call: object) -> None:
        _tasks[get_native_id()] = name

    def leave(*_call: object) -> None:
        _tasks.pop(get_native_id(), None)

    def fail(_arguments: object, _keywords: object, error: BaseException) -> None:
        leave()
        reported.pack(error)

    return _runtime.Intercept(boundary.guard(function), before=enter, after=leave, failed=fail)


def _is_echo(exception: BaseException) -> bool:
    """`ray.get` raises a `RayTaskError` around what the task raised."""
    cause = vars(exception).get("cause")
    is_wrapper = type(exception).__name__.startswith("RayTaskError")
    return is_wrapper and isinstance(cause, BaseException) and reported.has(cause)


def _name_process() -> str:
    is_worker = os.path.basename(sys.argv[0]) == "default_worker.py"
    return f"Ray worker {os.getpid()}" if is_worker else ""


def _name_thread(thread: int) -> str:
    name = _tasks.get(thread)
    return "" if name is None else f"task {name}"
