"""A boundary for a function whose caller has no frame to read, as when native code calls it."""

from __future__ import annotations

import sys

from dapdbg._base import frames
from dapdbg._pipeline import failures, profiling
from dapdbg._pipeline.boundary import Boundary
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from dapdbg._pipeline.positions import Position
    from dapdbg._runtime import Arguments, Keywords

#: Each call that is under way, with the `id` of the frame that made it.
_calls: list[tuple[int, Callback]] = []


class Callback(Boundary):
    """Its position is read from the function's own frame, by `describe`.

    The program may also call that function itself, with no boundary to go back to. So the calls
    that come through the boundary are noted, at the cost of two hooks for each.
    """

    def __init__(
        self, name: str, function: object, describe: Callable[[FrameType, Position], None]
    ) -> None:
        super().__init__(name)
        self.describe = describe
        self._body = body_of(function)
        self._code: CodeType | None = None
        if self._body is not None:
            profiling.note_callback(self._body.__code__.co_name)

    def hooks(self) -> dict[str, Any]:
        return {**super().hooks(), "before": self._enter, "after": self._leave}

    def stop_for(self, error: BaseException, caller: FrameType | None) -> None:
        failures.report(error, caller, self, needs_user_code=self.needs_user_code)

    def on_failure(self, arguments: Arguments, _keywords: Keywords, error: BaseException) -> None:
        caller = sys._getframe().f_back
        try:
            self.stop_for(error, caller)
        finally:
            _calls.remove((id(caller), self))

    def _enter(self, _arguments: Arguments, _keywords: Keywords) -> None:
        _calls.append((id(sys._getframe().f_back), self))
        if self._body is not None and self._body.__code__ is not self._code:  # As after an edit.
            self._code = self._body.__code__
            self.site = frames.site_of(self._body.__code__)
            registry.body_readers[self.site] = _read

    def _leave(self, _arguments: Arguments, _keywords: Keywords, _result: object) -> None:
        _calls.remove((id(sys._getframe().f_back), self))


def _read(frame: FrameType, position: Position) -> None:
    for caller, callback in tuple(_calls):
        if caller == id(frame.f_back) and callback.site == frames.site_of(frame.f_code):
            position.boundary = callback
            callback.describe(frame, position)
            return


def body_of(function: Any) -> Any:
    """The Python function that a `partial`, a method or a callable object runs, or None."""
    # By their types, since any other object may have a `__getattr__` of the user's.
    while type(function).__name__ in ("partial", "method"):
        function = function.func if type(function).__name__ == "partial" else function.__func__
    if not issubclass(type(function), type(body_of)):
        function = type(function).__call__
    return function if issubclass(type(function), type(body_of)) else None


def name_of(function: Any) -> str:
    """What to call a task that runs `function`."""
    function = getattr(function, "func", function)  # A `partial`.
    return str(getattr(function, "__qualname__", type(function).__name__))


def quoted(type_name: str, message: str) -> Exception:
    """For `registry.originals`: an exception like one that native code has kept only as text."""
    kind: type[Exception] = type(type_name, (Exception,), {})
    return kind(message)
