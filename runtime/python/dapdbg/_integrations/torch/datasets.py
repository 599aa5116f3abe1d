"""Follows an index through PyTorch's `Subset` and `ConcatDataset`, to the dataset that has it."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from dapdbg import _runtime
from dapdbg._pipeline.datasets import Level, as_index
from dapdbg._state import registry
from dapdbg._state.integration import Integration

Subset: Any = None
ConcatDataset: Any = None


def adapt(integration: Integration) -> None:
    global Subset, ConcatDataset
    module = "torch.utils.data.dataset"
    Subset = integration.need(f"{module}:Subset", fields=("dataset", "indices"))
    fields = ("datasets", "cumulative_sizes")
    ConcatDataset = integration.need(f"{module}:ConcatDataset", fields=fields)
    integration.provide(registry.inner_levels, _inner_level)


class BatchedProxy:
    """Stands in for a dataset that has `__getitems__`. A `Bound` itself does for any other."""

    __slots__ = ("__getitems__",)
    real: Any = property(attrgetter("__getitems__.real"))

    def __init__(self, bound: _runtime.Bound) -> None:
        self.__getitems__ = bound


def resolve(dataset: Any, index: Any) -> tuple[object, Any]:
    """Runs none of the user's code, so it stops at a subclass that has its own `__getitem__`."""
    level = _level_of(dataset, index)
    while inner := _inner_level(level):
        level = inner
    return level.dataset, level.index


def _level_of(dataset: Any, index: Any) -> Level:
    number = as_index(index)
    is_proxy = type(dataset) is _runtime.Bound or type(dataset) is BatchedProxy
    return Level(dataset.real if is_proxy else dataset, index if number is None else number)


def _inner_level(level: Level) -> Level | None:
    dataset: Any = level.dataset
    index, getter = level.index, getattr(type(dataset), "__getitem__", None)
    if type(index) is not int:
        return None
    if getter is Subset.__getitem__ and -len(dataset.indices) <= index < len(dataset.indices):
        return _level_of(dataset.dataset, dataset.indices[index])
    if getter is ConcatDataset.__getitem__ and 0 <= index < dataset.cumulative_sizes[-1]:
        ends = dataset.cumulative_sizes
        part = next(at for at, end in enumerate(ends) if index < end)
        return Level(dataset.datasets[part], index - (ends[part - 1] if part else 0))
    return None


def under_subsets(dataset: Any) -> object:
    while type(dataset) is Subset:
        dataset = dataset.dataset
    return dataset


def rebuild(dataset: Any, proxy: object, copies: list[Any]) -> object:
    """Copies of the `Subset`s that lead to a dataset, which lead to its proxy instead.

    They are added to `copies`, outermost first.
    """
    if type(dataset) is not Subset:
        return proxy
    copies.append(copy := object.__new__(Subset))
    vars(copy).update(vars(dataset), dataset=rebuild(dataset.dataset, proxy, copies))
    return copy
