"""`concurrent.futures` and `multiprocessing.Pool`, which keep a task's failure to themselves."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._base.frames import callers, local, site_of
from dapdbg._pipeline import failures, reported
from dapdbg._pipeline.boundary import TASK
from dapdbg._pipeline.recorded import calls
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from dapdbg._pipeline.positions import Position
    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def adapt_futures(integration: Integration) -> None:
    """The failure of an initializer or of a future's callback is only logged."""
    logger = integration.need("LOGGER")

    def on_logged(arguments: Arguments, _keywords: object) -> None:
        if arguments[0] is logger and (exception := sys.exc_info()[1]) is not None:
            failures.report(exception, sys._getframe().f_back)

    for name in ("critical", "exception"):
        integration.patch(f"logging:Logger.{name}", "self", before=on_logged)


def adapt_thread_executor(integration: Integration) -> None:
    if sys.version_info >= (3, 14):

        def guard_task(arguments: Arguments, _keywords: object) -> Arguments:
            context, (function, *rest) = arguments
            return context, (calls.guard(integration, function), *rest)

        run = "WorkerContext.run", "self", "task"
        integration.patch(*run, when=lambda: not calls.is_wanted(), **TASK.hooks())
        integration.patch(*run, when=calls.is_wanted, prepare=guard_task)
        integration.read(
            "WorkerContext.run",
            lambda frame, position: _describe(position, local(frame, "fn"), frame, True),
            "fn",
        )
        return

    def on_run(arguments: Arguments, _keywords: object) -> None:
        if _runtime.is_observed():
            arguments[0].fn = calls.guard(integration, arguments[0].fn)

    integration.need("_WorkItem", fields=("fn",))
    integration.patch("_WorkItem.run", "self", before=on_run)
    integration.read(
        "_WorkItem.run",
        lambda frame, position: _describe(position, local(frame, "self").fn, frame),
        "self",
    )


def adapt_process_executor(integration: Integration) -> None:
    chunk_runner = integration.need("_process_chunk", parameters=("fn",))
    partial = integration.need("partial")

    def is_chunk(function: Any) -> bool:
        return type(function) is partial and function.func is chunk_runner

    def guard_item(item: Any) -> None:
        if is_chunk(item.fn):
            item.fn = partial(chunk_runner, calls.guard(integration, item.fn.args[0]))
        else:
            item.fn = calls.guard(integration, item.fn)

    def read(frame: FrameType, position: Position) -> None:
        function = local(frame, "call_item").fn
        _describe(position, function.args[0] if is_chunk(function) else function, frame)

    integration.need("_CallItem", fields=("fn",))
    _guard_tasks(integration, "_process_worker", "call_queue", guard_item)
    integration.read("_process_worker", read, "call_item")
    integration.patch("_rebuild_exc", "exc", before=_on_copy)


def adapt_pool(integration: Integration) -> None:
    """Also for `multiprocess`, a copy of the package that `datasets` uses."""
    mapstar, starmapstar = integration.need("mapstar"), integration.need("starmapstar")
    reraise = integration.need("_helper_reraises_exception")

    def is_chunk(function: Any) -> bool:
        return function is mapstar or function is starmapstar

    def guard_task(task: Any) -> object:
        job, number, function, arguments, keywords = task
        if is_chunk(function):
            ((inner, chunk),) = arguments
            arguments = ((calls.guard(integration, inner), chunk),)
        elif function is not reraise:
            function = calls.guard(integration, function)
        return job, number, function, arguments, keywords

    def read(frame: FrameType, position: Position) -> None:
        function = local(frame, "func")
        _describe(position, local(frame, "args")[0][0] if is_chunk(function) else function, frame)

    _guard_tasks(integration, "worker", "inqueue", guard_task)
    integration.read("worker", read, "func", "args")
    integration.patch("rebuild_exc", "exc", before=_on_copy)
    _report_exits(integration)


def _report_exits(integration: Integration) -> None:
    """With any status, an exit loses the task. After one in `initializer`, no worker starts."""
    worker = site_of(integration.need("worker").__code__)

    def on_failure(_arguments: object, _keywords: object, error: BaseException) -> None:
        if isinstance(error, SystemExit):
            from dapdbg._pipeline import exits

            exits.report_in_worker(error, sys._getframe().f_back)

    def explain(exception: BaseException, _position: object) -> str:
        if not isinstance(exception, SystemExit) or exception.__traceback__ is None:
            return ""
        stack = callers(exception.__traceback__.tb_frame)
        is_in_pool = any(site_of(each.f_code) == worker for each in stack)
        return "This ends the worker, and the pool waits for its result for ever." * is_in_pool

    integration.patch("worker", failed=on_failure)
    integration.provide(registry.explanations, explain)


def _on_copy(arguments: Arguments, _keywords: object) -> None:
    reported.add_copy(arguments[0])


class _Inbox:
    """A worker's view of its queue. A `ThreadPool`'s workers share the queue itself."""

    def __init__(self, queue: Any, get: Callable[..., Any]) -> None:
        self._queue = queue
        self.get = get

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)


def _guard_tasks(
    integration: Integration, worker: str, queue: str, guard_task: Callable[[Any], object]
) -> None:
    def on_task(_arguments: object, _keywords: object, task: object) -> object:
        is_wanted = task is not None and integration.status == "active" and _runtime.is_observed()
        return guard_task(task) if is_wanted else None

    def prepare(arguments: Arguments, _keywords: object) -> Arguments:
        get = integration.wrap(arguments[0].get, convert=on_task)
        return _Inbox(arguments[0], get), *arguments[1:]

    integration.patch(worker, queue, prepare=prepare)


def _describe(
    position: Position, function: Any, frame: FrameType, is_guarded: bool = False
) -> None:
    if function is None:
        return
    if is_guarded or type(function) is _runtime.Intercept:
        position.boundary = TASK
    function = getattr(function, "func", function)  # A `partial`.
    position.stage = "task"
    position.task = getattr(function, "__qualname__", type(function).__name__)
    # The `Thread` or the `Process` that this is the body of.
    for each in callers(frame):
        if each.f_code.co_name in ("_bootstrap", "_bootstrap_inner"):
            position.worker = local(each, "self").name
            break
