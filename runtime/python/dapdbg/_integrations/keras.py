"""Keras's `PyDataset`. Its workers are a `multiprocessing` pool, whose tasks are guarded as any."""

from __future__ import annotations

import sys
from operator import getitem
from types import FrameType, MethodType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._base.stand_in import StandIn
from dapdbg._pipeline.boundary import InProcess
from dapdbg._pipeline.positions import Position
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments

#: Keras takes its own frames out of a traceback, and TensorFlow all of them.
_BATCH = InProcess("batch", _runtime.Meter("task", "PyDataset batch", argument=1))
_READERS = ("_finite_generator", "_infinite_generator", "get_tf_dataset")


class _Dataset:
    """A slot is a descriptor on the type, so an instance can have its own `__getitem__`."""

    __slots__ = ("__getitem__", "num_batches", "real")
    num_batches: int | None
    real: Any


def adapt(integration: Integration) -> None:
    get_batch = integration.wrap(getitem, **_BATCH.hooks())

    def guard(arguments: Arguments, _keywords: object) -> Arguments:
        """For a dataset with no workers."""
        adapter, dataset = arguments[0], _Dataset()
        dataset.real, dataset.num_batches = adapter.py_dataset, adapter.py_dataset.num_batches
        setattr(dataset, "__getitem__", MethodType(get_batch, dataset.real))  # noqa: B010
        return StandIn(adapter, py_dataset=dataset), *arguments[1:]

    integration.need("PyDatasetAdapter", fields=("py_dataset",))
    paths = [f"PyDatasetAdapter.{name}" for name in _READERS]
    for path in paths if all(map(integration.has, paths)) else ():  # Early versions lack some.
        integration.patch(path, "self", prepare=guard, when=_runtime.is_observed)
        integration.read(path, _read_adapter, "self", "i")
    integration.need("_SHARED_SEQUENCES")
    integration.read("get_index", _read_worker, "uid", "i")


def _read_adapter(frame: FrameType, position: Position) -> None:
    adapter, place, order = local(frame, "self"), local(frame, "i"), local(frame, "indices")
    if place is None:
        return
    dataset = adapter.py_dataset
    if type(dataset) is _Dataset:
        dataset, position.boundary = dataset.real, _BATCH
    _describe(position, dataset, order[place] if order else place)
    position.epoch = getattr(adapter, "_epoch", None)


def _read_worker(frame: FrameType, position: Position) -> None:
    datasets = sys.modules[frame.f_globals["__name__"]]._SHARED_SEQUENCES
    _describe(position, datasets.get(local(frame, "uid")), local(frame, "i"))


def _describe(position: Position, dataset: object, index: int) -> None:
    position.stage, position.dataset, position.batch = "fetch", dataset, index
    # The pool's task, or the DataLoader that the PyTorch back end reads the batches through.
    position.task = position.item = position.contents = position.loader = position.origin = None
