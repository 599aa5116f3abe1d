"""What a frame of a DataLoader's `fetch` says of its batch, and how that can be made again."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._base.frames import local
from dapdbg._integrations.torch import datasets, fetchers
from dapdbg._integrations.torch.fetchers import NOT_REPEATABLE, WHOLE_BATCH, StandIn
from dapdbg._pipeline import positions
from dapdbg._pipeline.stage import Batch, Replay
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_COLLATE = "torch.utils.data._utils.collate"


def adapt(integration: Integration) -> None:
    variables = ("self", "possibly_batched_index", "data")
    integration.read(f"{fetchers.MODULE}:_MapDatasetFetcher.fetch", _read_fetch, *variables, "idx")
    integration.read(f"{fetchers.MODULE}:_IterableDatasetFetcher.fetch", _read_fetch, *variables)
    integration.read("torch.utils.data.dataset:Subset.__getitems__", _read_subset, "self", "idx")
    integration.need(f"{_COLLATE}:default_collate")
    integration.provide(registry.explanations, _explain_collate)


class _Contents(Batch):
    """The batch in one frame of `fetch`."""

    def __init__(self, frame: FrameType) -> None:
        owner = local(frame, "self")
        self.stand_in: StandIn | None = owner if type(owner) is StandIn else None
        self.fetcher = owner.fetcher if self.stand_in else owner
        self.indices = local(frame, "possibly_batched_index")
        self.data = local(frame, "data")
        self.is_iterable = hasattr(self.fetcher, "dataset_iter")
        last_line = max(line or 0 for _, _, line in frame.f_code.co_lines())
        self.is_collating = frame.f_lineno == last_line

    def entries(self) -> list[tuple[Any, object, Any]]:
        """For each sample: the sampler's index, the underlying dataset, and the index in that."""
        batched = self.fetcher.auto_collation
        left_out = self.stand_in.left_out if self.stand_in else []
        entries: list[tuple[Any, object, Any]]
        if self.is_iterable:
            first = fetchers.samples_before(self.fetcher)
            count = len(self.data or ()) + len(left_out) if batched else 1
            entries = [(None, None, number) for number in range(first, first + count)]
        else:
            entries = [
                (index, *datasets.resolve(self.fetcher.dataset, index))
                for index in (self.indices if batched else [self.indices])
            ]
        for place in left_out:
            del entries[place]
        return entries

    def samples(self) -> list[Any] | None:
        return None if self.is_iterable else [sample for _, _, sample in self.entries()]

    def sampler_index(self, dataset: object, sample: Any) -> Any:
        matches = (
            index for index, its, at in self.entries() if its is dataset and _is_same(at, sample)
        )
        return None if sample is None else next(matches, None)

    def fetch_again(self) -> Replay:
        if self.is_iterable:
            raise ValueError(NOT_REPEATABLE)
        return self._replay_with(self.indices)

    def leave_out(self, sample: Any) -> Replay:
        entries = self.entries()
        places = [place for place, entry in enumerate(entries) if _is_same(entry[2], sample)]
        if self.is_iterable and not (self.is_collating and self.stand_in):
            raise ValueError(NOT_REPEATABLE)
        if len(places) != 1:
            names = [entry[2] for entry in entries]
            raise ValueError(
                f"Say which sample, as in `leave_out({names[0]!r:.80})`. "
                f"It must be in this batch once: {names}"
            )
        if len(entries) == 1:
            raise ValueError("it is the batch's only sample, and a batch cannot be empty")
        (place,) = places
        stand_in, data = self.stand_in, self.data
        if not (
            self.is_collating and stand_in and type(data) is list and len(data) == len(entries)
        ):
            return self._replay_with([entry[0] for at, entry in enumerate(entries) if at != place])

        def revise(arguments: _runtime.Arguments) -> _runtime.Arguments:
            del data[place]
            stand_in.left_out.append(place)
            return arguments

        return Replay(stand_in.wrapping.collate, revise)

    def _replay_with(self, indices: Any) -> Replay:
        if (stand_in := self.stand_in) is None:
            raise ValueError("this batch began before the client attached")

        def revise(arguments: _runtime.Arguments) -> _runtime.Arguments:
            stand_in.wrapping.sample.failed = stand_in.wrapping.collate.failed = ()
            stand_in.left_out.clear()
            return arguments[0], indices

        return Replay(WHOLE_BATCH, revise)


def _is_same(one: Any, other: Any) -> bool:
    """An index can be any object, even an array."""
    return one is other or (type(one) is type(other) and (one == other) is True)


def _read_fetch(frame: FrameType, position: positions.Position) -> None:
    if frame.f_code.co_name == "fetch":
        _read_batch(frame, position)
    if position.stage == "fetch" and (index := local(frame, "idx")) is not None:
        assert isinstance(position.contents, _Contents)
        dataset = position.contents.fetcher.dataset
        position.dataset, position.sample = datasets.resolve(dataset, index)


def _read_batch(frame: FrameType, position: positions.Position) -> None:
    batch = position.contents = _Contents(frame)
    wrapping = batch.stand_in.wrapping if batch.stand_in else None
    position.stage = "collate" if batch.is_collating else "fetch"
    position.sample = position.item = None
    position.boundary = None
    if wrapping:
        position.boundary = wrapping.collate if batch.is_collating else wrapping.sample
    if batch.is_collating:
        collate = wrapping.collate if wrapping else None
        if collate and collate.failed and (odd := _odd_sample(batch, collate.complaint)):
            _, position.dataset, number = batch.entries()[odd[0]]
            setattr(position, "item" if batch.is_iterable else "sample", number)
    elif batch.is_iterable:
        position.dataset = batch.fetcher.dataset
        position.item = fetchers.samples_before(batch.fetcher) + len(batch.data or ())
    elif not batch.fetcher.auto_collation:
        _, position.dataset, position.sample = batch.entries()[0]
    elif wrapping and wrapping.sample.failed and wrapping.method == "__getitem__":
        assert batch.stand_in is not None
        index = wrapping.sample.failed[0]
        position.dataset, position.sample = datasets.resolve(batch.stand_in.source, index)


def _read_subset(frame: FrameType, position: positions.Position) -> None:
    index = local(frame, "idx")
    if position.stage == "fetch" and position.sample is None and index is not None:
        position.dataset, position.sample = datasets.resolve(local(frame, "self"), index)


def _odd_sample(batch: _Contents, complaint: str) -> tuple[int, int, list[str]] | None:
    from dapdbg._pipeline import blame

    if not (batch.fetcher.auto_collation and type(batch.data) is list):
        return None
    is_strict = batch.fetcher.collate_fn is sys.modules[_COLLATE].default_collate
    try:
        return blame.odd_one_out(batch.data, complaint, is_strict=is_strict)
    except Exception:
        return None  # The samples are broken, and that must not cost the user the stop.


def _explain_collate(exception: BaseException, position: positions.Position) -> str:
    batch = position.contents
    if not (isinstance(batch, _Contents) and batch.is_collating):
        return ""
    if (odd := _odd_sample(batch, summarize(exception))) is None:
        return ""
    place, usual, (path, its, theirs) = odd
    names = [entry[2] for entry in batch.entries()]
    kind = "item" if batch.is_iterable else "sample"
    where = f"At {path}, {kind}" if path else kind.capitalize()
    return f"{where} {names[place]} has {its}, but {kind} {names[usual]} has {theirs}."
