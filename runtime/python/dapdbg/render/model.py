"""The rows that a client shows, and the interface that produces them for one kind of value."""

from __future__ import annotations

from dapdbg.render.reflect import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.look import Look


class Description:
    """What a value's own row says. `indexed` counts the children that can be paged."""

    __slots__ = ("has_named", "indexed", "shape", "text", "type")

    def __init__(
        self, text: str, type: str, indexed: int = 0, has_named: bool = False, shape: str = ""
    ) -> None:
        self.text = text
        self.type = type
        self.indexed = indexed
        self.has_named = has_named
        self.shape = shape


class Child:
    """One row under a value.

    `access` is an expression for it, in which the first `{}` stands for the parent's expression.
    The value of a `lazy` child is a placeholder; listing that runs the property and gives one row.
    """

    __slots__ = ("access", "lazy", "name", "read_only", "value")

    def __init__(
        self,
        name: str,
        value: object,
        access: str | None = None,
        *,
        lazy: bool = False,
        read_only: bool = False,
    ) -> None:
        self.name = name
        self.value = value
        self.access = access
        self.lazy = lazy
        self.read_only = read_only


class Renderer:
    """Knows one kind of value. The defaults describe a leaf.

    `assign` runs on the stopped thread, and everything else on a thread that may be abandoned.
    """

    def text(self, value: Any, look: Look, room: int) -> str:
        """The text of the value's own row, in about `room` characters."""
        raise NotImplementedError

    def brief(self, value: Any, look: Look, room: int) -> str:
        """The value as a member in its container's text."""
        return self.text(value, look, room)

    def type_name(self, value: Any) -> str:
        return type_name(type(value))

    def shape(self, value: Any) -> str:
        return ""

    def length(self, value: Any) -> int:
        """The number of indexed children."""
        return 0

    def indexed(self, value: Any, look: Look, start: int, stop: int) -> list[Child]:
        return []

    def has_named(self, value: Any) -> bool:
        return False

    def named(self, value: Any, look: Look) -> list[Child]:
        return []

    def assign(self, value: Any, name: str, new_value: object) -> None:
        raise TypeError(f"cannot set {name}: this {type_name(type(value))} is read-only")
