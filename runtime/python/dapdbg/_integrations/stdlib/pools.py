"""`concurrent.futures` and `multiprocessing.Pool`, which keep a task's failure to themselves."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._pipeline import positions, reported
from dapdbg._pipeline.boundary import TASK, guard
from dapdbg._pipeline.positions import local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from dapdbg._runtime import Arguments


def adapt_futures(module: Any) -> None:
    """The failure of an initializer or of a future's callback is only logged."""

    def on_logged(_arguments: object, _keywords: object) -> None:
        if (exception := sys.exc_info()[1]) is not None:
            positions.report_failure(exception, sys._getframe().f_back)

    for name in ("critical", "exception"):
        setattr(
            module.LOGGER, name, _runtime.Intercept(getattr(module.LOGGER, name), before=on_logged)
        )


def adapt_thread_executor(module: Any) -> None:
    if sys.version_info >= (3, 14):
        context = module.WorkerContext
        context.run = guard(context.run)
        positions.add_reader(
            context.run,
            lambda frame, position: _describe(position, local(frame, "fn"), frame, True),
        )
        return

    def on_run(arguments: Arguments, _keywords: object) -> None:
        if _runtime.has_client():
            arguments[0].fn = guard(arguments[0].fn)

    item = module._WorkItem
    item.run = _runtime.Intercept(item.run, before=on_run)
    positions.add_reader(
        item.run, lambda frame, position: _describe(position, local(frame, "self").fn, frame)
    )


def adapt_process_executor(module: Any) -> None:
    chunk_runner = module._process_chunk

    def is_chunk(function: Any) -> bool:
        return type(function) is module.partial and function.func is chunk_runner

    def guard_item(item: Any) -> None:
        if is_chunk(item.fn):
            item.fn = module.partial(chunk_runner, guard(item.fn.args[0]))
        else:
            item.fn = guard(item.fn)

    def read(frame: FrameType, position: positions.Position) -> None:
        function = local(frame, "call_item").fn
        _describe(position, function.args[0] if is_chunk(function) else function, frame)

    module._process_worker = _with_guarded_tasks(module._process_worker, guard_item)
    positions.add_reader(module._process_worker, read)
    _follow_shipping(module, module._ExceptionWithTraceback, "_rebuild_exc")


def adapt_pool(module: Any) -> None:
    """Also for `multiprocess`, a copy of the package that `datasets` uses."""
    chunk_runners = (module.mapstar, module.starmapstar)
    reraise = module._helper_reraises_exception

    def is_chunk(function: Any) -> bool:
        return any(function is runner for runner in chunk_runners)

    def guard_task(task: Any) -> object:
        job, number, function, arguments, keywords = task
        if is_chunk(function):
            ((inner, chunk),) = arguments
            arguments = ((guard(inner), chunk),)
        elif function is not reraise:
            function = guard(function)
        return job, number, function, arguments, keywords

    def read(frame: FrameType, position: positions.Position) -> None:
        function = local(frame, "func")
        _describe(position, local(frame, "args")[0][0] if is_chunk(function) else function, frame)

    module.worker = _with_guarded_tasks(module.worker, guard_task)
    positions.add_reader(module.worker, read)
    _follow_shipping(module, module.ExceptionWithTraceback, "rebuild_exc")


def _follow_shipping(module: Any, parcel: Any, rebuilder: str) -> None:
    """Keeps the parent from stopping again for what its worker has stopped for."""
    parcel.__init__ = _runtime.Intercept(
        parcel.__init__, before=lambda arguments, _: reported.pack(arguments[1])
    )
    rebuild = _runtime.Intercept(
        getattr(module, rebuilder), before=lambda arguments, _: reported.unpack(arguments[0])
    )
    setattr(module, rebuilder, rebuild)


class _Inbox:
    """A worker's view of its queue. A `ThreadPool`'s workers share the queue itself."""

    def __init__(self, queue: Any, guard_task: Callable[[Any], object]) -> None:
        def on_task(_arguments: object, _keywords: object, task: object) -> object:
            return guard_task(task) if task is not None and _runtime.has_client() else None

        self._queue = queue
        self.get = _runtime.Intercept(queue.get, convert=on_task)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)


def _with_guarded_tasks(worker: Any, guard_task: Callable[[Any], object]) -> _runtime.Intercept:
    def prepare(arguments: Arguments, _keywords: object) -> Arguments | None:
        return (_Inbox(arguments[0], guard_task), *arguments[1:]) if arguments else None

    return _runtime.Intercept(worker, prepare=prepare)


def _describe(
    position: positions.Position, function: Any, frame: FrameType, is_guarded: bool = False
) -> None:
    if function is None:
        return
    if is_guarded or type(function) is _runtime.Intercept:
        position.boundary = TASK
    function = getattr(function, "func", function)  # A `partial`.
    position.stage = "task"
    position.task = getattr(function, "__qualname__", type(function).__name__)
    # The `Thread` or the `Process` that this is the body of.
    for each in positions.callers(frame):
        if each.f_code.co_name in ("_bootstrap", "_bootstrap_inner"):
            position.worker = local(each, "self").name
            break
