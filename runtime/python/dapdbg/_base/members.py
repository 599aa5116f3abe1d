"""Searches what an object holds, without running any of the program's code."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from types import MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple, TypeAlias

#: How a member is reached from its holder, such as `.lock` or `[3]`, and the member.
Member: TypeAlias = tuple[str, Any]

_PLAIN = {type(None), bool, int, float, complex, str, bytes}


class Trail(NamedTuple):
    """The way from a root to a value."""

    step: str
    value: Any
    holder: Trail | None = None

    def links(self) -> list[Trail]:
        """From the root on."""
        found = [self]
        while (holder := found[-1].holder) is not None:
            found.append(holder)
        return found[::-1]


def search(
    roots: Iterable[Member], members: Callable[[Any], Iterable[Member]], most: int
) -> Iterator[Trail]:
    """Each object once, the nearest first."""
    waiting = deque(Trail(*root) for root in roots)
    seen = {id(each.value): each.value for each in waiting}
    while waiting:
        yield (trail := waiting.popleft())
        for step, member in members(trail.value) if len(seen) < most else ():
            if type(member) not in _PLAIN and id(member) not in seen:
                seen[id(member)] = member
                waiting.append(Trail(step, member, trail))


def members_of(value: Any, most: int) -> Iterator[Member]:
    """A container's first items, and an instance's attributes."""
    kind = type(value)
    if issubclass(kind, dict):
        for key, member in list(islice(dict.items(value), most)):
            yield f"[{key!r:.80}]" if type(key) in _PLAIN else "[…]", member
    for base in (list, tuple, deque, set, frozenset):
        if issubclass(kind, base):
            for place, member in enumerate(list(islice(base.__iter__(value), most))):
                yield f"[{place}]", member
    if kind is partial:
        yield from ((".func", value.func), (".args", value.args), (".keywords", value.keywords))
    elif kind is MethodType:
        yield from ((".__self__", value.__self__), (".__func__", value.__func__))
    elif not issubclass(kind, type | ModuleType):
        yield from ((f".{name}", member) for name, member in attributes_of(value).items())


def attributes_of(value: object) -> dict[str, Any]:
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        found = {}
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items() if "__slots__" in vars(kind) else ():
            if type(slot) is MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return found
