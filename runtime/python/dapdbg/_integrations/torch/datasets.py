"""Follows an index through PyTorch's `Subset` and `ConcatDataset`, to the dataset that has it."""

from __future__ import annotations

from typing import Any

from dapdbg._state.integration import Integration

Subset: Any = None
ConcatDataset: Any = None


def adapt(integration: Integration) -> None:
    global Subset, ConcatDataset
    module = "torch.utils.data.dataset"
    Subset = integration.need(f"{module}:Subset", fields=("dataset", "indices"))
    fields = ("datasets", "cumulative_sizes")
    ConcatDataset = integration.need(f"{module}:ConcatDataset", fields=fields)


class Proxy:
    """Stands in for a dataset or its iterator.

    A slot is a descriptor on the type, so an instance can have its own special method, with no
    Python frame in between.
    """

    __slots__ = ("__getitem__", "__getitems__", "__next__", "real")

    def __init__(self, real: object) -> None:
        self.real = real


def resolve(dataset: Any, index: Any) -> tuple[object, Any]:
    """Runs none of the user's code, so it stops at a subclass that has its own `__getitem__`."""
    while True:
        if type(dataset) is Proxy:
            dataset = dataset.real
        try:
            index = index.__index__()
        except (AttributeError, TypeError):
            return dataset, index
        getter = getattr(type(dataset), "__getitem__", None)
        if getter is Subset.__getitem__ and -len(dataset.indices) <= index < len(dataset.indices):
            dataset, index = dataset.dataset, dataset.indices[index]
        elif getter is ConcatDataset.__getitem__ and 0 <= index < dataset.cumulative_sizes[-1]:
            ends = dataset.cumulative_sizes
            part = next(at for at, end in enumerate(ends) if index < end)
            dataset, index = dataset.datasets[part], index - (ends[part - 1] if part else 0)
        else:
            return dataset, index


def under_subsets(dataset: Any) -> object:
    while type(dataset) is Subset:
        dataset = dataset.dataset
    return dataset


def rebuild(dataset: Any, base: Proxy) -> object:
    """Copies of the `Subset`s that lead to a dataset, which lead to its proxy instead."""
    if type(dataset) is not Subset:
        return base
    copy = object.__new__(Subset)
    vars(copy).update(vars(dataset), dataset=rebuild(dataset.dataset, base))
    return copy
