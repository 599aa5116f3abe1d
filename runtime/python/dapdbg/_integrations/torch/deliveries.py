"""Which samples are in each batch that a DataLoader hands to its consumer."""

from __future__ import annotations

import re
import sys
import weakref
from _thread import get_ident, get_native_id
from types import FunctionType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.torch import loaders
from dapdbg._pipeline import history, skipping
from dapdbg._pipeline.datasets import Level, as_index
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_BAD_LABEL = re.compile(r"Target (-?\d+) is out of bounds")


class _Epoch:
    """One pass of one iterator. It keeps neither that nor its dataset alive."""

    def __init__(self, iterator: Any) -> None:
        self.record = loaders.record_of_iterator(iterator)
        #: What the sampler gave for each batch that is under way, by its number.
        self.pending: dict[int, Any] = {}
        self.is_over = False
        self.keeps_order = _keeps_order(iterator._collate_fn)
        #: The thread that took its latest batch.
        self.identifier = self.thread = 0
        self.has_workers = iterator._num_workers > 0 and hasattr(iterator, "_send_idx")
        self.is_batched = bool(iterator._auto_collation)
        self.is_stream = iterator._dataset_kind != 0
        self._iterator = weakref.ref(iterator)
        can_refer = type(iterator._dataset).__weakrefoffset__
        self._dataset = weakref.ref(iterator._dataset) if can_refer else lambda: None

    def dataset(self) -> object:
        iterator = self._iterator()
        return self._dataset() if iterator is None else iterator._dataset


class _Delivery(history.Delivery):
    def __init__(self, batch: object, epoch: _Epoch, number: int, indices: Any) -> None:
        if epoch.identifier != get_ident():  # The native id takes a system call.
            epoch.identifier, epoch.thread = get_ident(), get_native_id()
        self.thread, self.marks = epoch.thread, history.marks_of(batch)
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
    when = _runtime.is_observed
    integration.patch("_BaseDataLoaderIter._next_index", "self", when=when, after=_on_drawn)
    integration.patch(
        "_BaseDataLoaderIter.__next__", "self", when=when, after=_on_delivered, failed=_on_ended
    )
    integration.patch("_BaseDataLoaderIter._reset", "self", after=_on_reset)
    integration.provide(registry.explanations, _explain_label)


def _epoch_of(iterator: Any) -> _Epoch:
    epoch: _Epoch | None = _epochs.get(iterator)
    if epoch is None:
        _epochs.set(iterator, epoch := _Epoch(iterator))
    return epoch


def _on_reset(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    """Persistent workers begin a later epoch with the same iterator."""
    if _epochs.get(arguments[0]) is not None:
        _epochs.set(arguments[0], None)


# The next two run for each batch.


def _on_drawn(arguments: _runtime.Arguments, _keywords: object, indices: object) -> None:
    iterator = arguments[0]
    epoch = _epochs.get(iterator) or _epoch_of(iterator)
    epoch.pending[iterator._send_idx if epoch.has_workers else 0] = indices


def _on_delivered(arguments: _runtime.Arguments, _keywords: object, batch: object) -> None:
    iterator = arguments[0]
    epoch = _epochs.get(iterator) or _epoch_of(iterator)
    number, indices = iterator._num_yielded - 1, None
    if epoch.has_workers:
        # It is the one that no worker owes any more. Any before it have failed.
        for done in [each for each in epoch.pending if each not in iterator._task_info]:
            number, indices = number if epoch.is_stream else done, epoch.pending.pop(done)
    else:
        indices = epoch.pending.pop(0, None)
    history.recent.append(_Delivery(batch, epoch, number, indices))


def _on_ended(arguments: _runtime.Arguments, _keywords: object, error: BaseException) -> None:
    if isinstance(error, StopIteration):
        _epoch_of(arguments[0]).is_over = True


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
