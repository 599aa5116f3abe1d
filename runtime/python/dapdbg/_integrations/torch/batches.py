"""What a frame of a DataLoader's `fetch` says of the sample and the batch in hand."""

from __future__ import annotations

from types import FrameType

from dapdbg._base.errors import summarize
from dapdbg._base.frames import local
from dapdbg._integrations.torch import datasets, fetchers
from dapdbg._integrations.torch.contents import COLLATE, Contents
from dapdbg._integrations.torch.stand_in import samples_before
from dapdbg._pipeline import positions
from dapdbg._state import registry
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    variables = ("self", "possibly_batched_index", "data")
    integration.read(f"{fetchers.MODULE}:_MapDatasetFetcher.fetch", _read_fetch, *variables, "idx")
    integration.read(f"{fetchers.MODULE}:_IterableDatasetFetcher.fetch", _read_fetch, *variables)
    integration.read("torch.utils.data.dataset:Subset.__getitems__", _read_subset, "self", "idx")
    integration.need(f"{COLLATE}:default_collate")
    integration.provide(registry.explanations, _explain_collate)


def _read_fetch(frame: FrameType, position: positions.Position) -> None:
    if frame.f_code.co_name == "fetch":
        _read_batch(frame, position)
    if position.stage == "fetch" and (index := local(frame, "idx")) is not None:
        assert isinstance(position.contents, Contents)
        dataset = position.contents.fetcher.dataset
        position.dataset, position.sample = datasets.resolve(dataset, index)


def _read_batch(frame: FrameType, position: positions.Position) -> None:
    batch = position.contents = Contents(frame)
    wrapping = batch.stand_in.wrapping if batch.stand_in else None
    position.stage = "collate" if batch.is_collating else "fetch"
    position.sample = position.item = None
    position.boundary = position.asked = None
    if wrapping:
        position.boundary = wrapping.collate if batch.is_collating else wrapping.sample
    if batch.stand_in and not batch.is_collating:
        position.asked = batch.fetcher.dataset if batch.is_iterable else batch.stand_in.source
    if batch.is_collating:
        collate = wrapping.collate if wrapping else None
        if collate and collate.failed and (odd := batch.odd_sample(collate.complaint)):
            _, position.dataset, number = batch.entries()[odd[0]]
            setattr(position, "item" if batch.is_iterable else "sample", number)
    elif batch.is_iterable:
        position.dataset = batch.fetcher.dataset
        position.item = samples_before(batch.fetcher) + len(batch.data or ())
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


def _explain_collate(exception: BaseException, position: positions.Position) -> str:
    batch = position.contents
    if not (isinstance(batch, Contents) and batch.is_collating):
        return ""
    if (odd := batch.odd_sample(summarize(exception))) is None:
        return ""
    place, usual, (path, its, theirs) = odd
    names = batch.names()
    kind = "item" if batch.is_iterable else "sample"
    where = f"At {path}, {kind}" if path else kind.capitalize()
    return f"{where} {names[place]} has {its}, but {kind} {names[usual]} has {theirs}."
