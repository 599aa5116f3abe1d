"""What counts as a dataset, in any library or the user's own code."""

from __future__ import annotations

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Level:
    """One dataset of a chain of wrappers, and the index that it is asked for."""

    __slots__ = ("dataset", "index")

    def __init__(self, dataset: object, index: Any) -> None:
        self.dataset = dataset
        self.index = index

    def __str__(self) -> str:
        return f"{type(self.dataset).__name__}[{self.index!r:.80}]"


def is_dataset(value: object) -> bool:
    """A library's must say that it is one, since a data frame or a `ModuleList` has the methods."""
    kind = type(value)
    code = getattr(getattr(kind, "__getitem__", None), "__code__", None)
    if code is None or issubclass(kind, type):
        return False
    if any(base.__name__ == "Dataset" for base in kind.__mro__):
        return True
    return hasattr(kind, "__len__") and _runtime.owner_of(code.co_filename) == "user"


def wraps_others(dataset: object) -> bool:
    """Whether one of its attributes is a dataset, or a list or a dict of them."""
    try:
        values = list(object.__getattribute__(dataset, "__dict__").values())
    except AttributeError:
        return False
    for value in values:
        if type(value) in (list, tuple, dict) and value:
            value = next(iter(value.values() if type(value) is dict else value))
        if is_dataset(value):
            return True
    return False


def as_index(value: Any) -> int | None:
    try:
        index: int = value.__index__()
    except (AttributeError, TypeError):
        return None
    return index


def is_same_index(one: Any, other: Any) -> bool:
    """An index can be any object, even an array."""
    return one is other or (type(one) is type(other) and (one == other) is True)


def is_meant(given: Any, level: Level, name: Any) -> bool:
    """The user calls a sample by its innermost index, or else by the sampler's, in a `Level`."""
    if type(given) is Level:
        return is_same_index(given.index, level.index)
    return is_same_index(given, name)
