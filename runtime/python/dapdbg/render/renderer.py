"""The interface that shows one kind of value, and the context that it works in."""

from __future__ import annotations

import time

from dapdbg._state.cuda_captures import CaptureUnderWay, Reading
from dapdbg.render.reflect import type_name
from dapdbg.render.text import clip, error_text
from dapdbg.render.worker import Abandoned, stuck_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from dapdbg.render.budget import Budget
    from dapdbg.render.cuda import QueuedWork
    from dapdbg.render.model import Child

    T = TypeVar("T")

_DEPTH = 4
_FULL_DEPTH = 32


class Renderer:
    """Knows one kind of value. The defaults describe a leaf.

    `assign` runs on the stopped thread, and everything else on a thread that may be abandoned.
    """

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        """The text of the value's own row, in about `room` characters."""
        raise NotImplementedError

    def brief(self, value: Any, context: RenderContext, room: int) -> str:
        """The value as a member in its container's text."""
        return self.text(value, context, room)

    def type_name(self, value: Any) -> str:
        return type_name(type(value))

    def shape(self, value: Any) -> str:
        return ""

    def length(self, value: Any) -> int:
        """The number of indexed children."""
        return 0

    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        return []

    def has_named(self, value: Any) -> bool:
        return False

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        return []

    def assign(self, value: Any, name: str, new_value: object) -> None:
        raise TypeError(f"cannot set {name}: this {type_name(type(value))} is read-only")


class Step:
    """What a worker is doing, and for how many ticks it may go on doing it."""

    __slots__ = ("kind", "ticks", "value")

    def __init__(self, value: object, kind: object, ticks: int) -> None:
        self.value = value
        self.kind = kind
        self.ticks = ticks


class RenderContext:
    """One worker's pass over a listing: the format asked for, and how to run code that may hang.

    The stopped thread watches `step` and sets `abandoned`.
    """

    __slots__ = (
        "_find",
        "_open",
        "_renderers",
        "abandoned",
        "budget",
        "full",
        "hex",
        "queued_work",
        "step",
    )

    def __init__(
        self,
        find: Callable[[type], Renderer],
        budget: Budget,
        *,
        hex: bool,
        full: bool,
        queued_work: QueuedWork | None,
    ) -> None:
        self.budget = budget
        self.hex = hex
        self.full = full
        self.queued_work = queued_work
        self.step: Step | None = None
        self.abandoned = False
        self._find = find
        self._open: list[int] = []
        self._renderers: dict[int, tuple[type, Renderer]] = {}

    def renderer(self, value: object) -> Renderer:
        cls = type(value)
        if id(cls) not in self._renderers:
            self._renderers[id(cls)] = cls, self._find(cls)
        return self._renderers[id(cls)][1]

    def text(self, value: object, room: int) -> str:
        return self._show(self.renderer(value).text, value, room)

    def brief(self, value: object, room: int) -> str:
        if id(value) in self._open or len(self._open) > (_FULL_DEPTH if self.full else _DEPTH):
            return "…"
        return self._show(self.renderer(value).brief, value, room)

    def repr(self, value: object, room: int) -> str:
        return self.foreign_text(value, repr, "repr", room)

    def foreign_text(self, value: object, show: Callable[[Any], str], what: str, room: int) -> str:
        """The text that the program's own code gives for a value, or why it gave none."""
        name = type_name(type(value))

        def attempt() -> str:
            try:
                return clip(show(value), room)
            except Abandoned:
                raise
            except BaseException as error:  # Even SystemExit spoils only this row.
                return f"<{name}: {what} raised {error_text(error)}>"

        try:
            return self.foreign(value, attempt)
        except TimeoutError as error:
            return f"<{name}: {what} {error}>"
        except CaptureUnderWay as error:
            return f"<{name}: {what} skipped, {error}>"

    def foreign(self, value: object, call: Callable[[], T]) -> T:
        """Runs the program's own code on a value's behalf.

        If it hangs, a new worker starts the row again, and there this raises TimeoutError.
        It might print a CUDA tensor, so during a capture this raises CaptureUnderWay.
        """
        kind = id(type(value))
        step = Step(value, kind, self.budget.repr_ticks())
        began = time.monotonic()
        try:
            with Reading():
                return self._watched(step, call, self.budget.allows_foreign(kind))
        finally:
            if not self.abandoned:
                self.budget.charge(kind, time.monotonic() - began)

    def read(self, value: object, device: str, call: Callable[[], T]) -> T:
        """Like `foreign`, for reading a framework's data: a busy device or a disk can block it."""
        step = Step(value, device, self.budget.read_ticks())
        if device in ("", "cpu"):
            return self._watched(step, call, self.budget.allows(device))
        with Reading():
            return self._watched(step, call, self.budget.allows(device))

    def _watched(self, step: Step, call: Callable[[], T], allowed: bool) -> T:
        if id(step.value) in self.budget.timed_out or id(step.value) in stuck_on:
            raise TimeoutError("timed out")
        if not allowed:
            raise TimeoutError("skipped, out of time")
        outer, self.step = self.step, step
        try:
            return call()
        finally:
            self.step = outer
            if self.abandoned:
                raise Abandoned

    def _show(
        self, show: Callable[[Any, RenderContext, int], str], value: object, room: int
    ) -> str:
        self._open.append(id(value))
        try:
            return show(value, self, room)
        except Exception as error:
            return f"<{type_name(type(value))}: {error_text(error)}>"
        finally:
            self._open.pop()
