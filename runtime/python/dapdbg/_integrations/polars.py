"""The Python functions of Polars' queries, which it calls from threads of its own."""

from __future__ import annotations

from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._pipeline.boundary import InProcess
from dapdbg._pipeline.callbacks import Callback, body_of, name_of, quoted
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments

_CONTEXT = "\n\nThis error occurred "
_QUOTE = "UDF failed: "
_NAME = "function"
_EXPRESSION = "polars.functions.lazy:_map_batches_wrapper"
#: Each calls its function before it returns.
_EAGER = (
    "polars.series.series:Series.map_elements",
    "polars.dataframe.frame:DataFrame.map_rows",
    "polars.dataframe.group_by:GroupBy.map_groups",
)
#: Each puts its function into a plan.
_LAZY = (
    "polars.lazyframe.frame:LazyFrame.map_batches",
    "polars.lazyframe.group_by:LazyGroupBy.map_groups",
)


class _Function(InProcess):
    #: The type of the latest failure, which `map_groups` leaves out when it quotes the message.
    failed_with = ""

    def note_failure(self, arguments: Arguments, error: BaseException) -> None:
        self.failed_with = type(error).__name__


_FUNCTION = _Function(_NAME)


def adapt(integration: Integration) -> None:
    def guard_now(arguments: Arguments, _keywords: object) -> Arguments | None:
        if body_of(arguments[1]) is None:
            return None  # Polars knows some builtins by their identity.
        return arguments[0], integration.wrap(arguments[1], **_FUNCTION.hooks()), *arguments[2:]

    def guard_later(arguments: Arguments, _keywords: object) -> Arguments:
        def describe(_frame: FrameType, position: Position) -> None:
            position.stage, position.task = "map", name

        name = name_of(arguments[1])
        hooks = Callback(_NAME, arguments[1], describe).hooks()
        return arguments[0], integration.wrap(arguments[1], **hooks), *arguments[2:]

    for path in _EAGER:
        integration.patch(path, "self", "function", prepare=guard_now, when=_runtime.is_observed)
        integration.read(path, _read_eager, "self", "function")
    for path in _LAZY:
        integration.patch(path, "self", "function", prepare=guard_later, when=_runtime.is_observed)
    integration.need(_EXPRESSION, fields=("function",))
    integration.patch(f"{_EXPRESSION}.__call__", **_FUNCTION.hooks())
    integration.read(f"{_EXPRESSION}.__call__", _read_expression, "self", "slp")
    integration.read("polars.expr.expr:Expr.map_batches.<locals>._wrap", _read_name, "function")
    integration.provide(registry.originals, _original_of)


def adapt_advice(integration: Integration) -> None:
    """Polars reads a function's bytecode, to suggest an expression in its place."""
    integration.patch("warn_on_inefficient_map", "function", prepare=_unwrap)


def _unwrap(arguments: Arguments, _keywords: object) -> Arguments | None:
    is_ours = type(arguments[0]) is _runtime.Intercept
    return (arguments[0].__wrapped__, *arguments[1:]) if is_ours else None


def _read_expression(frame: FrameType, position: Position) -> None:
    position.stage, position.boundary = "map", _FUNCTION
    position.task = name_of(local(frame, "self").function)
    _describe_columns(position, local(frame, "slp"))


def _read_name(frame: FrameType, position: Position) -> None:
    position.task = name_of(local(frame, "function"))


def _read_eager(frame: FrameType, position: Position) -> None:
    function = local(frame, "function")
    position.stage, position.task = "map", name_of(function)
    if type(function) is _runtime.Intercept:
        position.boundary = _FUNCTION
    if frame.f_code.co_name == "map_elements":
        _describe_columns(position, [local(frame, "self")])


def _describe_columns(position: Position, columns: list[Any]) -> None:
    if names := [repr(each.name) for each in columns if each.name]:
        position.source = f"column{'s' * (len(names) > 1)} {', '.join(names)}"


def _original_of(exception: BaseException) -> BaseException | None:
    """A query raises a new exception of the same type, with the expression added to its text."""
    text = exception.args[0] if exception.args else None
    if type(text) is str and type(exception).__name__ == "ComputeError" and text.startswith(_QUOTE):
        return quoted(_FUNCTION.failed_with, text.removeprefix(_QUOTE))
    if type(text) is not str or _CONTEXT not in text:
        return None
    return quoted(type(exception).__name__, text.partition(_CONTEXT)[0])
