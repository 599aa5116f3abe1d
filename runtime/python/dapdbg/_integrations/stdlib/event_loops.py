"""An asyncio task that fails while nothing awaits it.

That nothing ever will is certain only when the task is freed, or the process ends, so the stop
comes then. Meanwhile the rest of the program may hang for want of it, so the console is told.
"""

from __future__ import annotations

import _weakref
import time

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration

_GRACE_SECONDS = 2

#: Weak references to the tasks that run the user's coroutines, by id.
_tasks: dict[int, Any] = {}
#: The ids of those that had failed unwatched at the last look, and whether that has been said.
_unwatched: dict[int, bool] = {}
_is_watching = False


def adapt(integration: Integration) -> None:
    # Not reached if the program has a handler of its own.
    integration.patch("BaseEventLoop.default_exception_handler", "self", "context", before=_on_log)
    integration.patch("BaseEventLoop.create_task", when=_runtime.is_observed, after=_on_created)
    integration.provide(registry.on_exit, _on_exit)
    integration.provide(registry.on_fork, _on_fork)


def _on_log(arguments: Arguments, _keywords: object) -> None:
    """Also for a callback that has failed."""
    loop, context = arguments
    if loop.get_exception_handler() is None:
        _report(context.get("exception"))


def _report(exception: BaseException | None) -> None:
    if exception is not None and _runtime.is_observed():
        from dapdbg._pipeline import failures

        # The stack below is whatever happened to free the task.
        failures.report(exception, None)


def _on_created(_arguments: object, _keywords: object, task: Any) -> None:
    global _is_watching
    if not hasattr(task, "_log_traceback"):
        return  # From a factory of the program's.
    code = getattr(task.get_coro(), "cr_code", None)
    if code is None or _runtime.owner_of(code.co_filename) != "user":
        return
    _tasks[id(task)] = _weakref.ref(task)
    if not _is_watching:
        _is_watching = True
        try:
            _runtime.start_thread(_watch)
        except RuntimeError:
            _is_watching = False  # The next task tries again.


def _failed_tasks() -> list[Any]:
    """Also forgets the tasks that have ended well."""
    found = []
    for key, reference in _tasks.copy().items():
        task = reference()
        if task is not None and task._log_traceback:
            if task.get_loop().get_exception_handler() is None:
                found.append(task)
        elif (task is None or task.done()) and _tasks.get(key) is reference:
            _tasks.pop(key, None)
    return found


def _watch() -> None:
    global _is_watching
    while _tasks and _runtime.is_observed():
        time.sleep(_GRACE_SECONDS)
        _look()
    _is_watching = False


def _look() -> None:
    global _unwatched
    if config.is_job_stopped():
        return
    failed = _failed_tasks()
    for task in failed:
        if _unwatched.get(id(task)) is False:
            _tell(task)
    _unwatched = {id(task): id(task) in _unwatched for task in failed}


def _tell(task: Any) -> None:
    from dapdbg._pipeline import failures

    error = task._exception
    if _runtime.filter_matches(failures.FILTER, error):
        own = [each for each in failures.frames_of(error) if frames.owner_of(each) == "user"]
        place = f" at {own[0].f_code.co_filename}:{own[0].f_lineno}" if own else ""
        text = (
            f"dapdbg: the asyncio task {task.get_name()!r} failed{place}, "
            f"and nothing has awaited it yet: {summarize(error)}\n"
        )
        _runtime.output("important", text, f"unwatched task{place}")


def _on_exit() -> None:
    for task in _failed_tasks():
        _report(task._exception)


def _on_fork() -> None:
    global _is_watching
    _is_watching = False
    _tasks.clear()
