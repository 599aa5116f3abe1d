"""Finds what a stage's results depend on besides its input, without running the program's code."""

from __future__ import annotations

import sys
from collections import OrderedDict
from itertools import islice
from types import FunctionType, MethodType, ModuleType

from dapdbg._pipeline.recorded import generators
from dapdbg._pipeline.recorded.generators import Generator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._base.members import Member

_LEAVES = {type(None), bool, int, float, str, bytes, set, FunctionType}
_CONTAINERS = {list, tuple, dict, OrderedDict}
_MOST_OBJECTS = 200
_MOST_ITEMS = 24
#: With the global ones. A slot has room for these, and for a large batch's indices.
_MOST_GENERATORS = 12


class Survey:
    """`roots` are such as the dataset. The globals of their modules are looked through too."""

    def __init__(self, roots: list[Member]) -> None:
        self.generators: list[Generator] = []
        #: By path, the objects that have `set_epoch`.
        self.epoch_keepers: dict[str, Any] = {}
        self._types = generators.known_types()
        self._modern = generators.names_in("numpy.random").get("Generator")

        for module, function in (("random", "random"), ("numpy.random", "get_state")):
            method = generators.names_in(module).get(function)
            self._consider(module, getattr(method, "__self__", None))
        self._consider("torch", generators.names_in("torch").get("default_generator"))
        self._search(roots)
        for namespace in {id(each): each for _, root in roots for each in _globals(root)}.values():
            for name, value in list(namespace.items()):
                if type(value) in self._types or type(value) is self._modern:
                    self._consider(name, value)

    def epochs(self) -> dict[str, int]:
        """What `set_epoch` was last given, for each object that keeps it under the usual name."""
        found = {path: _epoch_of(keeper) for path, keeper in self.epoch_keepers.items()}
        return {path: epoch for path, epoch in found.items() if epoch is not None}

    def _search(self, roots: list[Member]) -> None:
        """`members.search` takes five times as long, and this delays each worker's first batch."""
        waiting, seen = list(roots), set()
        for path, value in islice(waiting, _MOST_OBJECTS):
            kind = type(value)
            if id(value) in seen or issubclass(kind, (type, ModuleType)):
                continue
            seen.add(id(value))
            if kind in self._types or kind is self._modern:
                self._consider(path, value)
                continue
            if hasattr(kind, "set_epoch"):
                self.epoch_keepers[path] = value
            form, items = _items_of(value)
            waiting += [
                (path + form.format(key), item)
                for key, item in items
                if (its := type(item)) not in _LEAVES
                # A long one holds the samples themselves.
                and (its not in _CONTAINERS or 0 < len(item) <= _MOST_ITEMS)
            ]

    def _consider(self, path: str, value: Any) -> None:
        if type(value) is self._modern:
            value = value.bit_generator
        key = self._types.get(type(value))
        if key is None or any(each.value is value for each in self.generators):
            return
        is_on_device = key == "torch.Generator" and value.device.type != "cpu"
        if len(self.generators) < _MOST_GENERATORS and not is_on_device:
            self.generators.append(Generator(path, key, value))
        if key == "numpy.random.RandomState":
            self._consider(path, value._bit_generator)


def _items_of(value: Any) -> tuple[str, list[tuple[Any, Any]]]:
    """With the form of their keys in a path."""
    kind = type(value)
    if kind is list or kind is tuple:
        return "[{}]", list(enumerate(value[:_MOST_ITEMS]))
    if kind in _CONTAINERS:
        return "[{!r}]", [it for it in islice(value.items(), _MOST_ITEMS) if type(it[0]) is str]
    try:
        return ".{}", list(object.__getattribute__(value, "__dict__").items())
    except (AttributeError, TypeError):
        return "", []


def _globals(root: Any) -> list[dict[str, Any]]:
    function = root.__func__ if type(root) is MethodType else root
    if type(function) is FunctionType:
        return [function.__globals__]
    module = sys.modules.get(type(root).__module__)
    return [vars(module)] if type(module) is ModuleType else []


def _epoch_of(keeper: object) -> int | None:
    attributes = dict(_items_of(keeper)[1])
    for name in ("epoch", "_epoch", "current_epoch"):
        value: Any = attributes.get(name)
        # Hugging Face's streams keep it in a shared tensor.
        is_tensor = type(value).__name__ == "Tensor" and value.is_cpu and value.dim() == 0
        if type(value) is int or is_tensor:
            return int(value)
    return None
