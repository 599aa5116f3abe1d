"""Describes values, lists their children in pages, and sets them."""

from __future__ import annotations

from dapdbg.render.budget import Budget
from dapdbg.render.model import Child, Description
from dapdbg.render.placeholders import FullScan, Group, Note, Property, Rest
from dapdbg.render.reflect import is_a, type_name
from dapdbg.render.registry import is_scalar, renderer_for
from dapdbg.render.renderer import RenderContext
from dapdbg.render.text import clip, one_line, several_lines
from dapdbg.render.watchdog import map_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_ROOM = 200
_FULL_ROOM = 1_000_000
# A renderer aims at its room, and may overshoot to finish a member or to state a length.
_OVERSHOOT = 200

_MOST_INDEXED = 2**31 - 1  # Clients count in 32 bits.
_UNPAGED_ROWS = 300
_PAGED_ROWS = 10_000


def describe(value: object, *, hex: bool = False, full: bool = False) -> Description:
    """Never raises. `full` is for the clipboard and the console: longer, and of several lines."""
    return _describe_each([value], hex, full, _FULL_ROOM if full else _ROOM)[0]


def describe_all(
    values: Iterable[object], *, hex: bool = False, room: int = _ROOM
) -> list[Description]:
    """Describes the values of one listing, which share one time budget."""
    return _describe_each(list(values), hex, False, room)


def children(value: object, *, kind: str = "all", start: int = 0, count: int = 0) -> list[Child]:
    """Lists `count` children from `start`: the "indexed" ones, the "named" ones, or "all".

    A count of 0 asks for all of them. A list that would be too long ends in a row for the rest.
    """
    if kind not in ("all", "indexed", "named"):
        raise ValueError(f"kind must be 'all', 'indexed' or 'named', not {kind!r}")
    if start < 0 or count < 0:
        raise ValueError(f"start and count cannot be negative, but are {start} and {count}")
    if type(value) is Property:
        # Asked for, so it runs like an evaluation: on the stopped thread, for as long as it takes.
        return [] if kind == "indexed" else [value.run()]
    if type(value) is FullScan:
        return [] if kind == "indexed" else [_full_scan(value.array)]
    if type(value) is Rest:
        if kind == "indexed":
            return []
        return children(value.owner, kind=value.kind, start=value.start + start, count=count)
    return map_rows(
        [value],
        lambda value, context: _page(value, context, kind, start, count),
        lambda _, reason: [Child("error", Note(f"<{reason}>"), read_only=True)],
    )[0]


def assign(container: object, name: str, new_value: object) -> None:
    """Sets the child that `children(container)` lists under `name`."""
    if not is_a(container, Group, Rest, Property):
        renderer_for(type(container)).assign(container, name, new_value)
        return
    part: Any = container
    assign(part.owner, name, new_value)
    if type(part) is Group:
        part.update(name, new_value)


def _full_scan(array: object) -> Child:
    (text,) = map_rows(
        [array],
        lambda array, context: context.text(array, _ROOM).partition("  ")[2],
        lambda _, reason: f"<{reason}>",
        unlimited=True,
    )
    return Child(FullScan.NAME, Note(text), read_only=True)


def _describe_each(values: list[object], hex: bool, full: bool, room: int) -> list[Description]:
    if all(map(is_scalar, values)):  # Nothing can hang, so this needs no thread.
        context = RenderContext(
            renderer_for, Budget(full=full), hex=hex, full=full, queued_work=None
        )
        return [_describe(value, context, room) for value in values]
    return map_rows(
        values,
        lambda value, context: _describe(value, context, room),
        _undescribed,
        hex=hex,
        full=full,
    )


def _describe(value: object, context: RenderContext, room: int) -> Description:
    renderer = context.renderer(value)
    text = clip(context.text(value, room), room + _OVERSHOOT)
    return Description(
        several_lines(text) if context.full else one_line(text),
        _label(renderer.type_name(value)),
        min(renderer.length(value), _MOST_INDEXED),
        renderer.has_named(value),
        renderer.shape(value),
    )


def _undescribed(value: object, reason: str) -> Description:
    name = _label(type_name(type(value)))
    return Description(_label(f"<{name}: {reason}>"), name)


def _page(value: object, context: RenderContext, kind: str, start: int, count: int) -> list[Child]:
    renderer = context.renderer(value)
    rows: list[Child] = []
    rest: list[Child] = []

    def end_of_page(part: str, first: int, length: int, wanted: int) -> int:
        stop = min(first + wanted, length) if count else length
        limit = first + (_PAGED_ROWS if count else _UNPAGED_ROWS)
        if stop > limit:
            rest.append(Child("more", Rest(value, part, limit, length), "{}", read_only=True))
        return min(stop, limit)

    length = 0 if kind == "named" else renderer.length(value)
    if start < length:
        rows += renderer.indexed(
            value, context, start, end_of_page("indexed", start, length, count)
        )
    if kind != "indexed" and (count == 0 or start + count > length) and renderer.has_named(value):
        named = renderer.named(value, context)
        first = max(start - length, 0)
        rows += named[first : end_of_page("named", first, len(named), count - len(rows))]
    for row in rows:
        row.name = _label(row.name)
    return rows + rest


def _label(text: str) -> str:
    return one_line(clip(text, _ROOM + _OVERSHOOT))
