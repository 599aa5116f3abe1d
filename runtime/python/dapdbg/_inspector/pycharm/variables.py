"""The Variables view."""

from __future__ import annotations

import re

from dapdbg import render
from dapdbg._base import frames
from dapdbg._base.errors import QueryError
from dapdbg._state import generated
from dapdbg.render.arrays import ArrayRenderer
from dapdbg.render.reflect import is_a, module_name, type_name
from dapdbg.render.registry import renderer_for
from dapdbg.render.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from dapdbg._inspector.pycharm.scope import Scope
    from dapdbg._inspector.queries import Reply

# The IDE offers a value's whole text only if it was given 256 characters or more.
_ROOM = 1000
_FULL_ROOM = 1_000_000
#: The IDE asks for a collection's next page by adding this to its offset.
_PAGE = 100

_SPECIAL_GROUP, _RETURNED_GROUP = 1, 2
_SPECIAL_TYPES = ("function", "type", "module")
_COLLECTIONS = (list, tuple, dict, set, frozenset)
#: pydevd lists neither, and the IDE could not spell the way to what is in them.
_HIDDEN_ROWS = ("methods", "special attributes")
_POSITION = re.compile(r"(\d+)|.* \((\d+)\)", re.DOTALL)


def frame(scope: Scope, group: int, with_returned: bool) -> Reply:
    returned = scope.returned if with_returned else {}
    if group == _RETURNED_GROUP:
        return {"variables": [row | {"is_returned": True} for row in rows_of(returned.items())]}

    named = _locals(scope)
    special = {name: value for name, value in named.items() if _is_special(name, value)}
    if group == _SPECIAL_GROUP:
        return {"variables": rows_of(sorted(special.items()))}
    rows = rows_of((name, named[name]) for name in sorted(named.keys() - special.keys()))
    # Each stands for a group that the IDE asks for when it is opened.
    groups = {"_dummy_special_var": special, "_dummy_ret_val": returned}
    return {"variables": rows + [{"name": name} for name, members in groups.items() if members]}


def children(scope: Scope, path: list[str], offset: int) -> Reply:
    root, *names = path
    is_returned = root in scope.returned and root not in frames.read_locals(scope.frame)
    value = scope.returned[root] if is_returned else scope.evaluate(root)
    for name in names:
        value = _child(value, name)

    members = [] if offset else [(row.name, row.value) for row in _named(value)]
    length = render.describe(value).indexed
    page = render.children(value, kind="indexed", start=offset, count=_PAGE)
    for position, row in enumerate(page, offset):
        # The IDE sorts by name, and hides a number in brackets at the end of one.
        is_index = row.name == str(position) and not is_a(value, dict)
        name = row.name.zfill(len(str(length))) if is_index else f"{row.name} ({position})"
        members.append((name, row.value))
    if length or is_a(value, *_COLLECTIONS):
        members.append(("__len__", length))
    return {"variables": rows_of(members)}


def rows_of(members: Iterable[tuple[str, object]]) -> list[Reply]:
    named = list(members)
    descriptions = render.describe_all((value for _, value in named), room=_ROOM)
    return [
        _row(name, value, description, _ROOM)
        for (name, value), description in zip(named, descriptions, strict=True)
    ]


def whole_row(value: object) -> Reply:
    return _row("", value, render.describe(value, full=True), _FULL_ROOM)


def _row(name: str, value: object, description: render.Description, room: int) -> Reply:
    length: object = ""
    if description.indexed or is_a(value, *_COLLECTIONS):
        length = description.indexed
    elif type(value) is bytes:
        length = len(value)
    renderer = renderer_for(type(value))
    has_elements = description.shape and isinstance(renderer, ArrayRenderer)
    return {
        "name": name,
        "type": description.type,
        "module": module_name(type(value)) if description.type else "",
        "value": clip(value, room) if type(value) is str else description.text,
        "shape": description.shape or str(length),
        "element_type": renderer.header(value).dtype if has_elements else "",  # type: ignore[attr-defined]
        "has_children": description.has_named or length != "",
    }


def _locals(scope: Scope) -> dict[str, object]:
    rewrite = generated.rewrites.get(scope.frame.f_code.co_filename)
    named = {
        name: value
        for name, value in frames.read_locals(scope.frame).items()
        if type(name) is str
        and name.isidentifier()
        and not (rewrite and rewrite.is_scaffolding(name))
    }
    if scope.exception is not None and scope.depth == 0:
        named["__exception__"] = scope.namespace()["__exception__"]
    return named


def _is_special(name: str, value: object) -> bool:
    is_dunder = len(name) > 4 and name[:2] == name[-2:] == "__" and name != "__exception__"
    return is_dunder or type_name(type(value)) in _SPECIAL_TYPES


def _named(value: object) -> list[render.Child]:
    rows = render.children(value, kind="named")
    return [row for row in rows if not (row.name in _HIDDEN_ROWS and row.access == "{}")]


def _child(value: object, name: str) -> object:
    found = [row for row in _named(value) if row.name == name]
    if not found and (position := _POSITION.fullmatch(name)):
        start = int(position[1] or position[2])
        found = render.children(value, kind="indexed", start=start, count=1)
    if not found:
        raise QueryError(f"{name} is no longer there")
    return found[0].value
