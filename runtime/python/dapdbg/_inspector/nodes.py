"""The things that expand into variables: a value, a frame's scope, or a plain group of names."""

from __future__ import annotations

import sys

from dapdbg import render
from dapdbg._base import frames
from dapdbg._base.errors import QueryError
from dapdbg._state import generated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType


class Row:
    """One child. `expression` evaluates to it in the frame, if anything does."""

    __slots__ = ("expression", "lazy", "name", "read_only", "value")

    def __init__(
        self, name: str, value: object, expression: str, lazy: bool = False, read_only: bool = False
    ) -> None:
        self.name = name
        self.value = value
        self.expression = expression
        self.lazy = lazy
        self.read_only = read_only


class Node:
    #: Where the expression for a new value is evaluated.
    frame: FrameType | None = None

    def rows(self, kind: str, start: int, count: int) -> list[Row]:
        raise NotImplementedError

    def assign(self, name: str, value: object) -> None:
        raise QueryError(f"{name} cannot be changed")


class Value(Node):
    def __init__(self, value: object, expression: str, frame: FrameType | None) -> None:
        self.value = value
        self.expression = expression
        self.frame = frame

    def rows(self, kind: str, start: int, count: int) -> list[Row]:
        return [
            Row(child.name, child.value, self._reach(child.access), child.lazy, child.read_only)
            for child in render.children(self.value, kind=kind, start=start, count=count)
        ]

    def assign(self, name: str, value: object) -> None:
        render.assign(self.value, name, value)

    def _reach(self, access: str | None) -> str:
        return access.replace("{}", self.expression, 1) if access and self.expression else ""


class Group(Node):
    """Rows that are worked out in advance."""

    def __init__(self, rows: list[Row], parent: Node | None = None) -> None:
        self._rows = rows
        self._parent = parent
        self.frame = parent.frame if parent else None

    def rows(self, kind: str, start: int, count: int) -> list[Row]:
        return _page(self._rows, kind, start, count)

    def assign(self, name: str, value: object) -> None:
        (self._parent or Node()).assign(name, value)
        for row in self._rows:
            if row.name == name:
                row.value = value


class Locals(Node):
    frame: FrameType

    def __init__(self, frame: FrameType, returned: dict[str, object]) -> None:
        self.frame = frame
        self._returned = returned

    def rows(self, kind: str, start: int, count: int) -> list[Row]:
        variables = frames.read_locals(self.frame)
        rewrite = generated.rewrites.get(self.frame.f_code.co_filename)
        rows = [
            Row(f"(return) {name}", value, "", read_only=True)
            for name, value in self._returned.items()
        ]
        rows += [
            Row(name, value, name)
            for name, value in variables.items()
            if _is_name(name) and not (rewrite and rewrite.is_scaffolding(name))
        ]
        return _page(
            rows if frames.is_function(self.frame) else _tidy(rows, self), kind, start, count
        )

    def assign(self, name: str, value: object) -> None:
        if not name.isidentifier():
            super().assign(name, value)
        frames.write_local(self.frame, name, value)


class Globals(Node):
    frame: FrameType

    def __init__(self, frame: FrameType) -> None:
        self.frame = frame

    def rows(self, kind: str, start: int, count: int) -> list[Row]:
        hidden = frames.slots_of(self.frame.f_code)
        rows = [
            Row(name, value, f"globals()[{name!r}]" if name in hidden else name)
            for name, value in dict(self.frame.f_globals).items()
            if _is_name(name)
        ]
        return _page(_tidy(rows, self), kind, start, count)

    def assign(self, name: str, value: object) -> None:
        if not name.isidentifier():
            super().assign(name, value)
        self.frame.f_globals[name] = value


def of_namespace(variables: dict[str, object]) -> Node:
    """A module's variables, where no frame runs in it."""
    rows = [Row(name, value, name) for name, value in variables.items() if _is_name(name)]
    return Group(_tidy(rows, Node()))


def _is_name(name: object) -> bool:
    """Compilers and pytest keep values under names such as `.0` and `@py_assert1`."""
    return type(name) is str and name.isidentifier()


def _page(rows: list[Row], kind: str, start: int, count: int) -> list[Row]:
    return [] if kind == "indexed" else rows[start : start + count if count else None]


_GROUPS: dict[str, Callable[[Row], bool]] = {
    "special variables": lambda row: row.name.startswith("__") and row.name.endswith("__"),
    "modules": lambda row: issubclass(type(row.value), type(sys)),
    "functions": lambda row: type(row.value) in (type(_page), type(len)),
    "classes": lambda row: issubclass(type(row.value), type),
}


def _tidy(rows: list[Row], parent: Node) -> list[Row]:
    """Folds a module's definitions away, which leaves its data in view."""
    groups: dict[str, list[Row]] = {name: [] for name in _GROUPS}
    data: list[Row] = []
    for row in rows:
        next((groups[name] for name, test in _GROUPS.items() if test(row)), data).append(row)
    folded = [
        Row(name, Group(members, parent), "", read_only=True)
        for name, members in groups.items()
        if members
    ]
    return data + folded
