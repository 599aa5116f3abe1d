"""Rows that are not values of the program: a message, a group, a page, a property not yet run."""

from __future__ import annotations

from dapdbg._base.quiet import Ignoring
from dapdbg.render.model import Child
from dapdbg.render.renderer import Renderer
from dapdbg.render.text import counted, error_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg.render.renderer import RenderContext


class Note:
    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class Group:
    """Some of the owner's attributes, folded away."""

    __slots__ = ("owner", "rows")

    def __init__(self, owner: object, rows: list[Child]) -> None:
        self.owner = owner
        self.rows = rows

    def update(self, name: str, new_value: object) -> None:
        """Follows an assignment to the owner."""
        for row in self.rows:
            if row.name == name and not row.lazy:
                row.value = new_value


class Rest:
    """The owner's children of one kind, from `start` on."""

    __slots__ = ("kind", "length", "owner", "start")

    def __init__(self, owner: object, kind: str, start: int, length: int) -> None:
        self.owner = owner
        self.kind = kind
        self.start = start
        self.length = length


class Pages:
    """Rows that are made a page at a time, by `fetch(start, stop)`."""

    __slots__ = ("fetch", "length")

    def __init__(self, length: int, fetch: Callable[[int, int], list[Child]]) -> None:
        self.length = length
        self.fetch = fetch


class Property:
    """An attribute that takes the program's code to read."""

    __slots__ = ("name", "owner")

    def __init__(self, owner: object, name: str) -> None:
        self.owner = owner
        self.name = name

    def run(self) -> Child:
        try:
            with Ignoring():
                return Child(self.name, getattr(self.owner, self.name), "{}")
        except (Exception, SystemExit) as error:
            return Child(self.name, Note(f"<raised {error_text(error)}>"), read_only=True)


class FullScan:
    """The statistics of all of an array, worked out on request."""

    NAME = "full scan"
    __slots__ = ("array",)

    def __init__(self, array: object) -> None:
        self.array = array


class _NoteRenderer(Renderer):
    def text(self, value: Note, context: RenderContext, room: int) -> str:
        return value.text

    def type_name(self, value: Note) -> str:
        return ""


class _PagesRenderer(Renderer):
    def text(self, value: Pages, context: RenderContext, room: int) -> str:
        return counted(value.length, "row")

    def type_name(self, value: Pages) -> str:
        return ""

    def length(self, value: Pages) -> int:
        return value.length

    def indexed(self, value: Pages, context: RenderContext, start: int, stop: int) -> list[Child]:
        return value.fetch(start, stop)


class _PartRenderer(Renderer):
    """For a part of an owner. `listing` itself assigns to one, and expands all but a Group."""

    def type_name(self, value: Any) -> str:
        return ""

    def has_named(self, value: Any) -> bool:
        return True


class _GroupRenderer(_PartRenderer):
    def text(self, value: Group, context: RenderContext, room: int) -> str:
        return ""

    def named(self, value: Group, context: RenderContext) -> list[Child]:
        return value.rows


class _RestRenderer(_PartRenderer):
    def text(self, value: Rest, context: RenderContext, room: int) -> str:
        return counted(value.length - value.start, "more item")


class _PropertyRenderer(_PartRenderer):
    def text(self, value: Property, context: RenderContext, room: int) -> str:
        return "<property>"


class _FullScanRenderer(_PartRenderer):
    def text(self, value: FullScan, context: RenderContext, room: int) -> str:
        return "<reads every element>"


RENDERERS: dict[str, Renderer] = {
    f"{__name__}.Note": _NoteRenderer(),
    f"{__name__}.Group": _GroupRenderer(),
    f"{__name__}.Pages": _PagesRenderer(),
    f"{__name__}.Rest": _RestRenderer(),
    f"{__name__}.FullScan": _FullScanRenderer(),
    f"{__name__}.Property": _PropertyRenderer(),
}
