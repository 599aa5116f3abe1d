"""Which samples are in each batch that a DataLoader hands to its consumer."""

from __future__ import annotations

import re
import sys
import weakref
from types import FunctionType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.torch import loaders
from dapdbg._pipeline import history, profiling, skipping
from dapdbg._pipeline.datasets import Level, as_index
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_SETTINGS = ("num_workers", "prefetch_factor", "persistent_workers", "pin_memory")
_BAD_LABEL = re.compile(r"Target (-?\d+) is out of bounds")


class _Epoch(_runtime.EpochRecord):
    """One pass of one iterator. It keeps neither that nor its dataset alive."""

    def __new__(cls, iterator: Any) -> _Epoch:
        has_workers = iterator._num_workers > 0 and hasattr(iterator, "_send_idx")
        meter = loaders.meter(loaders.record_of_iterator(iterator), "wait")
        return super().__new__(cls, has_workers, iterator._dataset_kind != 0, meter)

    def __init__(self, iterator: Any) -> None:
        self.record = loaders.record_of_iterator(iterator)
        self.keeps_order = _keeps_order(iterator._collate_fn)
        self.is_batched = bool(iterator._auto_collation)
        self._iterator = weakref.ref(iterator)
        can_refer = type(iterator._dataset).__weakrefoffset__
        self._dataset = weakref.ref(iterator._dataset) if can_refer else lambda: None

    def dataset(self) -> object:
        iterator = self._iterator()
        return self._dataset() if iterator is None else iterator._dataset


class _Delivery(history.Delivery):
    def __init__(
        self, epoch: _Epoch, number: int, indices: Any, thread: int, marks: list[Any]
    ) -> None:
        self.thread, self.marks = thread, marks
        self._epoch, self._number, self._indices = epoch, number, indices
        self._skipped = skipping.skipped()
        is_countable = epoch.is_batched and epoch.keeps_order and skipping.failure_log()
        self._size = _size_of(self.marks) if is_countable else None

    def describe(self, position: Position) -> None:
        position.batch = self._number
        if self._epoch.record is not None:
            position.loader, position.epoch = (
                self._epoch.record["name"],
                self._epoch.record["epoch"],
            )

    def is_current(self) -> bool:
        return not self._epoch.is_over

    def is_from_same_epoch(self, other: history.Delivery) -> bool:
        return isinstance(other, _Delivery) and other._epoch is self._epoch

    def keeps_order(self) -> bool:
        return self._epoch.keeps_order

    def levels(self) -> list[Level] | None:
        """A worker leaves a sample out of its batch without a word to the parent."""
        epoch = self._epoch
        if self._indices is None or epoch.is_stream:
            return None
        given = self._indices if epoch.is_batched else [self._indices]
        indices = [index if as_index(index) is None else as_index(index) for index in given]
        if (record := epoch.record) is not None:
            indices = [index for index in indices if not self._was_skipped(record, index)]
            if self._size != len(indices) and skipping.failure_log():
                logged = [(it["loader"], it["sampler_index"]) for it in skipping.logged().values()]
                indices = [index for index in indices if (record["name"], index) not in logged]
        # Which sample stands in for a whole batch, or failed only this time, is not known here.
        if not indices or self._size not in (None, len(indices)):
            return None
        dataset = epoch.dataset()
        return [Level(dataset, index) for index in indices]

    def skip(self, sample: Any) -> None:
        if (level := self.level_of(sample)) is None or self._epoch.record is None:
            raise ValueError(f"Say which sample of this batch, as in `skip(N)`: {self.samples()}")
        skipping.skip(loaders.skip_key(self._epoch.record["key"], level.index))

    def _was_skipped(self, record: dict[str, Any], index: object) -> bool:
        key = loaders.skip_key(record["key"], index)
        return key in self._skipped or skipping.is_skipped(
            f"{key} {record['epoch']} {self._number}"
        )


def _size_of(marks: list[Any]) -> int | None:
    """That of a batch that PyTorch's own `collate_fn` has made."""
    tensors = (each for mark in marks if type(each := mark()) is sys.modules["torch"].Tensor)
    return next((len(each) for each in tensors if each.dim() > 0), None)


def _keeps_order(collate: Any) -> bool:
    """One of the user's often sorts its samples by length."""
    collate = getattr(collate, "__dict__", {}).get("data_collator", collate)
    kind = collate if isinstance(collate, FunctionType) else type(collate)
    return kind.__module__.partition(".")[0] in ("torch", "transformers")


_epochs = SideTable()


def adapt(integration: Integration) -> None:
    integration.need(
        "_BaseDataLoaderIter",
        fields=("_dataset", "_dataset_kind", "_auto_collation", "_num_workers", "_collate_fn"),
    )
    integration.need("_MultiProcessingDataLoaderIter", fields=("_send_idx", "_task_info"))
    for method, hook in (("_next_index", _runtime.drawing), ("__next__", _runtime.delivering)):
        around = hook(_epochs.entries, _add_epoch)
        integration.patch(
            f"_BaseDataLoaderIter.{method}", "self", when=_runtime.is_observed, around=around
        )
    integration.patch("_BaseDataLoaderIter._reset", "self", after=_on_reset)
    integration.provide(history.backlogs, _take_backlog)
    integration.follow_config(_follow_failure_log)
    integration.provide(registry.explanations, _explain_label)


def _add_epoch(iterator: Any) -> _Epoch:
    _epochs.set(iterator, epoch := _Epoch(iterator))
    settings = {name: getattr(iterator, f"_{name}", None) for name in _SETTINGS}
    profiling.note_settings(loaders.number_in_journal(epoch.record), settings)
    return epoch


def _take_backlog() -> list[_Delivery]:
    return [_Delivery(*row) for row in _runtime.take_deliveries()]


def _follow_failure_log() -> None:
    """A batch that may have lost samples must be counted while it is alive."""
    _runtime.follow_deliveries(history.catch_up if skipping.failure_log() else None)


def _on_reset(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    """Persistent workers begin a later epoch with the same iterator."""
    if _epochs.get(arguments[0]) is not None:
        _epochs.set(arguments[0], None)


def _explain_label(exception: BaseException, position: Position) -> str:
    """A loss function names the label that is out of range, but not whose it is."""
    batch, samples = position.contents, position.samples
    found = type(exception) is IndexError and _BAD_LABEL.search(str(exception))
    if not (found and samples and isinstance(batch, _Delivery)):
        return ""
    torch = sys.modules["torch"]
    tensors: list[Any] = [mark() for mark in batch.marks]
    vectors = [
        each.tolist()
        for each in tensors
        if type(each) is torch.Tensor and each.is_cpu and each.dtype == torch.int64
        if each.shape == (len(samples),)
    ]
    places = {vector.index(int(found[1])) for vector in vectors if int(found[1]) in vector}
    if len(places) != 1:
        return ""
    (place,) = places
    if not batch.keeps_order():
        return f"Row {place} of the batch has that label, in the order that `collate_fn` gave it."
    source = (position.sources or [None] * len(samples))[place]
    return f"Sample {samples[place]} has that label{f': {source}' if source else ''}."
