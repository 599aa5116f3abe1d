"""In a replay: gives a `py_function` or a `numpy_function` the element that it failed on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dapdbg._pipeline.recorded.replayed_call import ReplayedCall
from dapdbg._pipeline.stage import Stage

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments


class ReplayedCallback(ReplayedCall):
    """For `FuncRegistry.__call__`, whose last argument has the callback's own."""

    def __init__(
        self, plan: dict[str, Any], stage: Stage, function_of: Callable[[Arguments], Any]
    ) -> None:
        super().__init__(plan, stage)
        self._function_of = function_of

    def function_of(self, arguments: Arguments) -> Any:
        return self._function_of(arguments)

    def given(self, arguments: Arguments) -> Any:
        return arguments[3]

    def replace(self, arguments: Arguments, given: Any) -> Arguments:
        return *arguments[:3], list(given)
