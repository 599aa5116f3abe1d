"""Ray Data, whose workers get the user's function inside a closure that is sent by value."""

from __future__ import annotations

from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._pipeline import failures, reported
from dapdbg._pipeline.callbacks import Callback
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments

_OPERATOR = "ray.data._internal.execution.operators.map_operator"
_CLOSURE = "_wrapped_udf_map_fn"


class _Function(Callback):
    def stop_for(self, error: BaseException, caller: FrameType | None) -> None:
        if (cause := _original_of(error)) is not None:
            super().stop_for(cause, caller)
            if not reported.has(cause):
                return
        # The adapter passes over this one as a copy, and so over the driver's copy of it too.
        failures.report(error, caller, self, needs_user_code=cause is None)


def adapt(integration: Integration) -> None:
    """A worker may unpickle the closure before it has imported Ray Data."""

    def guard(arguments: Arguments, _keywords: object, function: Any) -> object:
        code = arguments[0]
        if code.co_name != _CLOSURE or code.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR):
            return None
        return integration.wrap(function, **_Function("function", function, _describe).hooks())

    integration.patch("_make_function", "code", convert=guard, when=_runtime.is_observed)
    integration.provide(registry.originals, _original_of)


def adapt_tasks(integration: Integration) -> None:
    integration.need(f"_get_udf.<locals>.{_CLOSURE}")
    integration.read(f"{_OPERATOR}:_map_task", _read_task, "ctx")
    integration.provide(registry.thread_names, _name_thread)


def _describe(_frame: FrameType, position: Position) -> None:
    position.stage = "map"


def _read_task(frame: FrameType, position: Position) -> None:
    context = local(frame, "ctx")
    position.stage, position.task, position.batch = "map", context.op_name, context.task_idx


def _name_thread(thread: int) -> str:
    tasks = (each for each in _runtime.frames(thread) if each.f_code.co_name == "_map_task")
    return next((f"task {local(each, 'ctx').op_name}" for each in tasks), "")


def _original_of(error: BaseException) -> BaseException | None:
    return error.__cause__ if type(error).__name__ == "UserCodeException" else None
