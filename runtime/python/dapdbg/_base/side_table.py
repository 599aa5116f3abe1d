"""Keeps what we know of the program's objects beside them, and never on them."""

from __future__ import annotations

from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class SideTable:
    """A weak map by identity, so that it runs no `__hash__` or `__eq__` of the program's.

    A value must not refer to its key, nor to anything that might, or neither would be freed.
    """

    def __init__(self) -> None:
        #: By the key's id. intercepts/side_table.hpp reads it too.
        self.entries: dict[int, tuple[Any, object]] = {}

    def get(self, key: object, default: Any = None) -> Any:
        entry = self.entries.get(id(key))
        return default if entry is None else entry[0]

    def set(self, key: object, value: object) -> None:
        # The callback is `pop(id, reference)`: a native call, which no tracer or profiler sees.
        bind: Any = type(self.get)
        self.entries[id(key)] = value, ref(key, bind(self.entries.pop, id(key)))
