"""Adapts a renderer that a user registered. It is the program's code, and as little trusted."""

from __future__ import annotations

from dapdbg.render.containers import window
from dapdbg.render.model import Child
from dapdbg.render.objects import ObjectRenderer
from dapdbg.render.placeholders import Group
from dapdbg.render.reflect import is_a, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext

_MOST_CHILDREN = 10_000


class CustomRenderer(ObjectRenderer):
    def __init__(self, renderer: object) -> None:
        self._describe: Any = getattr(renderer, "describe", renderer)
        self._children: Any = getattr(renderer, "children", None)
        if not callable(self._describe):
            raise TypeError(
                "a renderer is a function, or an object with a describe method, "
                f"not a {type_name(type(renderer))}"
            )

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        return context.foreign_text(value, self._checked_text, "renderer", room)

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        if self._children is None:
            return super().named(value, context)
        rows = context.foreign(value, lambda: self._rows(value))
        raw = Group(value, super().named(value, context))
        return [*rows, Child("raw attributes", raw, "{}", read_only=True)]

    def _checked_text(self, value: object) -> str:
        text: str = self._describe(value)
        if not is_a(text, str):
            raise TypeError(f"expected a str, got {type_name(type(text))}")
        return text

    def _rows(self, value: object) -> list[Child]:
        members = window(self._children(value).items(), 0, _MOST_CHILDREN)
        return [Child(str(name), member, read_only=True) for name, member in members]
