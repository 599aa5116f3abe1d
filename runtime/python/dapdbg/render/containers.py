"""The standard containers.

They are read through the standard class's own methods. A subclass's `__getitem__`, `__iter__` or
`__len__` is the program's code, and may load a sample or count as an access.
"""

from __future__ import annotations

from dapdbg.render.attributes import attribute_row
from dapdbg.render.model import Child
from dapdbg.render.objects import ObjectRenderer, record_text
from dapdbg.render.reflect import (
    class_attribute,
    instance_dict,
    is_a,
    module_name,
    mro,
    qualified_name,
    type_name,
)
from dapdbg.render.text import counted, join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from dapdbg.render.renderer import RenderContext, Renderer

_KEY_ROOM = 100
_STANDARD_MODULES = ("builtins", "collections", "array")


def window(members: Iterable[Any], start: int, stop: int) -> list[Any]:
    """Takes the members in one step, so that another thread's change cannot break the iteration."""
    from itertools import islice  # Built into the interpreter, so nothing can shadow it.

    return list(islice(members, start, stop))


def position_of(name: str, length: int) -> int:
    if not name.isdecimal() or int(name) >= length:
        raise IndexError(f"cannot set {name}: there is no such index among {length:,}")
    return int(name)


class _ContainerRenderer(ObjectRenderer):
    def __init__(self, base_name: str, brackets: str) -> None:
        self.base_name = base_name
        self._brackets = brackets

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        length = self.length(value)
        members = self._members(value, 0, min(length, room // 3 + 1))
        body, complete = join(members, lambda it, room: self._show(it, context, room), length, room)
        cls = type(value)
        if length == 1 and cls is tuple:
            body += ","
        text = self._brackets[0] + body + self._brackets[1]
        if not (cls is list or cls is tuple or cls is dict or (cls is set and length)):
            text = f"{type_name(cls)}({text if length else ''})"
        return text if complete else f"{text} ({counted(length, 'item')})"

    def length(self, value: Any) -> int:
        base, held = self._unwrap(value)
        length: int = base.__len__(held)
        return length

    def has_named(self, value: Any) -> bool:
        return module_name(type(value)) not in _STANDARD_MODULES

    def _unwrap(self, value: Any) -> tuple[Any, Any]:
        """The standard class, and the instance of it that holds the members."""
        bases = mro(type(value))
        return next(base for base in bases if qualified_name(base) == self.base_name), value

    def _members(self, value: Any, start: int, stop: int) -> list[Any]:
        base, held = self._unwrap(value)
        return window(base.__iter__(held), start, stop)

    def _show(self, member: Any, context: RenderContext, room: int) -> str:
        return context.brief(member, room)


class _UnorderedRenderer(_ContainerRenderer):
    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        return [
            Child(str(position), member, f"[*{{}}][{position}]", read_only=True)
            for position, member in enumerate(self._members(value, start, stop), start)
        ]

    def assign(self, value: Any, name: str, new_value: object) -> None:
        if name.isdecimal():
            raise TypeError(f"cannot set {name}: a {self.type_name(value)} has no positions")
        super().assign(value, name, new_value)


class _SequenceRenderer(_ContainerRenderer):
    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        read_only = is_a(value, tuple)
        return [
            Child(str(position), member, f"{{}}[{position}]", read_only=read_only)
            for position, member in enumerate(self._members(value, start, stop), start)
        ]

    def assign(self, value: Any, name: str, new_value: object) -> None:
        if not name.isdecimal():
            super().assign(value, name, new_value)
        elif is_a(value, tuple):
            raise TypeError(f"cannot set {name}: a tuple is immutable")
        else:
            value[position_of(name, self.length(value))] = new_value


class _SliceableRenderer(_SequenceRenderer):
    def _members(self, value: Any, start: int, stop: int) -> list[Any]:
        base, held = self._unwrap(value)
        return list(base.__getitem__(held, slice(start, stop)))


class _TupleRenderer(_SliceableRenderer):
    """A named tuple is shown by its fields."""

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        fields = _fields(value)
        return (
            record_text(value, fields, context, room)
            if fields
            else super().text(value, context, room)
        )

    def length(self, value: Any) -> int:
        return 0 if _fields(value) else tuple.__len__(value)

    def has_named(self, value: Any) -> bool:
        return type(value) is not tuple

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        fields = dict(_fields(value))
        rows = [attribute_row(name, member, read_only=True) for name, member in fields.items()]
        return rows + [row for row in super().named(value, context) if row.name not in fields]


class _MappingRenderer(_ContainerRenderer):
    """A row is named by its key's literal. Other keys can look alike, so they add a position."""

    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        rows = []
        for position, (key, member) in enumerate(self._members(value, start, stop), start):
            literal = _literal(key)
            if literal is None:
                name = f"{context.brief(key, _KEY_ROOM)[: 2 * _KEY_ROOM]} #{position}"
                rows.append(Child(name, member, f"[*{{}}.values()][{position}]"))
            else:
                rows.append(Child(literal, member, f"{{}}[{literal}]"))
        return rows

    def assign(self, value: Any, name: str, new_value: object) -> None:
        base, held = self._unwrap(value)
        keys = list(base.keys(held))
        position = name.rpartition(" #")[2]
        if position != name and position.isdecimal():
            value[keys[position_of(position, len(keys))]] = new_value
            return
        for key in keys:
            if _literal(key) == name:
                value[key] = new_value
                return
        super().assign(value, name, new_value)

    def _members(self, value: Any, start: int, stop: int) -> list[Any]:
        base, held = self._unwrap(value)
        return window(base.items(held), start, stop)

    def _show(self, member: Any, context: RenderContext, room: int) -> str:
        return f"{context.brief(member[0], room)}: {context.brief(member[1], room)}"


class _UserDictRenderer(_MappingRenderer):
    def _unwrap(self, value: Any) -> tuple[Any, Any]:
        data = instance_dict(value).get("data")
        return dict, data if is_a(data, dict) else {}


class _UserListRenderer(_SliceableRenderer):
    def _unwrap(self, value: Any) -> tuple[Any, Any]:
        data = instance_dict(value).get("data")
        return list, data if is_a(data, list) else []


def _fields(value: tuple[object, ...]) -> list[tuple[str, object]]:
    """Of a named tuple, or of its kin in C such as `torch.return_types.max`; else empty."""
    names = class_attribute(type(value), "__match_args__")
    if type(names) is not tuple or len(names) != tuple.__len__(value):
        return []
    return list(zip(names, tuple.__iter__(value), strict=True))


def _literal(key: Any, depth: int = 0) -> str | None:
    """Short source text that evaluates to the key, if there is any."""
    cls = type(key)
    if cls is tuple:
        plain = len(key) <= 8 and depth < 2 and all(_literal(part, depth + 1) for part in key)
    elif cls is str or cls is bytes:
        plain = len(key) <= _KEY_ROOM
    elif cls is int or cls is float:
        plain = abs(key) < 1e100
    else:
        plain = key is None or cls is bool
    text = repr(key) if plain else ""
    return text if 0 < len(text) <= 2 * _KEY_ROOM else None


RENDERERS: dict[str, Renderer] = {
    renderer.base_name: renderer
    for renderer in (
        _SliceableRenderer("builtins.list", "[]"),
        _SliceableRenderer("array.array", "[]"),
        _TupleRenderer("builtins.tuple", "()"),
        _SequenceRenderer("collections.deque", "[]"),
        _UserListRenderer("collections.UserList", "[]"),
        _UnorderedRenderer("builtins.set", "{}"),
        _UnorderedRenderer("builtins.frozenset", "{}"),
        _UnorderedRenderer("builtins.dict_keys", "[]"),
        _UnorderedRenderer("builtins.dict_values", "[]"),
        _UnorderedRenderer("builtins.dict_items", "[]"),
        _UnorderedRenderer("builtins.odict_keys", "[]"),
        _UnorderedRenderer("builtins.odict_values", "[]"),
        _UnorderedRenderer("builtins.odict_items", "[]"),
        _MappingRenderer("builtins.dict", "{}"),
        _MappingRenderer("collections.OrderedDict", "{}"),
        _UserDictRenderer("collections.UserDict", "{}"),
    )
}
