"""DuckDB's Python functions. It keeps only the text of their exceptions."""

from __future__ import annotations

from functools import partial
from types import FrameType, MethodType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.errors import message_of
from dapdbg._pipeline.callbacks import Callback, name_of, quoted
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments, Keywords


class _Lenient(Callback):
    """The user has asked for a null in place of a failure."""

    def stop_for(self, error: BaseException, caller: FrameType | None) -> None:
        pass


class _Method:
    """Binds a wrapper as a method is bound."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __get__(self, instance: object, _owner: object = None) -> Any:
        return self._function if instance is None else MethodType(self._function, instance)


def adapt(integration: Integration) -> None:
    """`create_function` is nanobind's or pybind11's, whose type `patch` cannot extend.

    So this is the one library in which a wrapper takes a function's place.
    """

    def guard(arguments: Arguments, keywords: Keywords, at: int) -> Arguments | None:
        def describe(_frame: FrameType, position: Position) -> None:
            position.stage, position.task = "map", task

        if not (_runtime.is_observed() and callable(function := arguments[at])):
            return None
        task = f"{name_of(function)}, as {arguments[at - 1]}()"
        handling = (keywords or {}).get("exception_handling")
        is_lenient = "return_null" in str(handling).lower() or handling == 1
        boundary = (_Lenient if is_lenient else Callback)("function", function, describe)
        boundary.meter = _runtime.Meter("task", "DuckDB", argument=0)
        return *arguments[:at], integration.wrap(function, **boundary.hooks()), *arguments[at + 1 :]

    def wrap(path: str, *parameters: str) -> object:
        prepare = partial(guard, at=len(parameters) - 1)
        return integration.wrap(integration.need(path), parameters=parameters, prepare=prepare)

    method = "DuckDBPyConnection.create_function"
    integration.replace(method, _Method(wrap(method, "self", "name", "function")))
    integration.replace("create_function", wrap("create_function", "name", "function"))
    integration.provide(registry.originals, _original_of)


def _original_of(exception: BaseException) -> BaseException | None:
    if "duckdb" not in str(type(exception).__module__):
        return None
    summary = message_of(exception).partition("while executing the UDF: ")[2]
    type_name, _, message = summary.partition("\n\nAt:\n")[0].partition(": ")
    return quoted(type_name.rpartition(".")[2], message) if summary else None
