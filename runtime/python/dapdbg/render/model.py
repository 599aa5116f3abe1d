"""The rows that a client shows."""

from __future__ import annotations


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
