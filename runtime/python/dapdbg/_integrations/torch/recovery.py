"""Makes a DataLoader's batch without the samples that are skipped, or that fail.

A batch may shrink, but is never dropped: every rank must get the same number of them. One that
would be empty takes the next good sample instead.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._integrations.torch.contents import Contents
from dapdbg._integrations.torch.skips import indices_after
from dapdbg._integrations.torch.stand_in import StandIn
from dapdbg._pipeline import failures, positions, skipping

#: In a batch's list, in the place of a sample that has failed.
_FAILED = object()
#: Up to this size a batch may have no majority, so other samples say what is usual.
_SMALL_BATCH = 4


def recover(stage: str, arguments: _runtime.Arguments, error: BaseException, caller: Any) -> object:
    """The result of a stage that has failed, or NotImplemented."""
    position = positions.locate(failures.frames_of(error) + frames.callers(caller))
    batch = position.contents
    if not isinstance(batch, Contents) or batch.stand_in is None:
        return NotImplemented
    if stage == "collate":
        return _collate_the_rest(batch, position, arguments[0], error)
    if batch.is_iterable:
        skipping.tell(
            "a stream cannot go on after a failure of its own, so that one is not skipped.",
            once="failed stream",
        )
        return NotImplemented
    stand_in = batch.stand_in
    if stand_in.wrapping.method == "__getitem__":
        stand_in.wrapping.tally.log(error, position)
        result: object = _FAILED
        stand_in.failures += 1
    else:
        fetch = arguments[0].__getitems__
        result = samples = [_fetch_alone(batch, position, fetch, at) for at in arguments[1]]
        stand_in.failures += sum(each is _FAILED for each in samples)
    indices = list(batch.indices) if stand_in.auto_collation else [batch.indices]
    is_empty = stand_in.failures >= len(indices)
    others = list(islice(_other_samples(batch, indices[-1]), 1)) if is_empty else []
    if is_empty and not others:
        text = "a whole batch has failed, and so have the samples after it. It is not skipped."
        skipping.tell(text, once="failed batch")
        return NotImplemented
    _drop_failed_before_collate(stand_in, others)
    return result


def _fetch_alone(batch: Contents, whole: positions.Position, fetch: Any, index: object) -> object:
    assert batch.stand_in is not None
    try:
        return fetch([index])[0]
    except Exception as error:
        entry = (batch.stand_in.source, index)
        batch.stand_in.wrapping.tally.log(error, _position_of(batch, whole, *entry, error))
        return _FAILED


def _drop_failed_before_collate(stand_in: StandIn, others: list[Any]) -> None:
    def drop(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments:
        if not stand_in.auto_collation:
            return (others[0],)
        (data,) = arguments
        for place in reversed([at for at, sample in enumerate(data) if sample is _FAILED]):
            del data[place]
            stand_in.left_out.append(place)
        data += [] if data else others
        return arguments

    collate = _runtime.Bound(stand_in.wrapping.call_collate, stand_in.fetcher.collate_fn)
    stand_in.collate_fn = stand_in.wrapping.integration.wrap(collate, prepare=drop)


def _collate_the_rest(
    batch: Contents, whole: positions.Position, collate: Any, error: BaseException
) -> object:
    """Nothing is logged unless the batch can be made without it."""
    assert batch.stand_in is not None
    entries, data = batch.entries(), batch.data
    if not (batch.fetcher.auto_collation and type(data) is list and len(data) == len(entries)):
        return NotImplemented
    is_small = len(data) <= _SMALL_BATCH and not batch.is_iterable
    others = list(islice(_other_samples(batch, entries[-1][0]), 3)) if is_small else []
    kept, dropped = list(range(len(data))), []
    while odd := batch.odd_sample(summarize(error), [*(data[at] for at in kept), *others]):
        if odd[0] >= len(kept):
            del others[odd[0] - len(kept)]
            continue
        dropped.append((kept.pop(odd[0]), error))
        try:
            result = collate([data[at] for at in kept] or others[:1])
        except Exception as again:
            error = again
            continue
        for place, cause in dropped:
            position = _position_of(batch, whole, *entries[place][1:], None)
            batch.stand_in.wrapping.tally.log(cause, position)
        return result
    return NotImplemented


def _position_of(
    batch: Contents, whole: positions.Position, dataset: object, index: Any, error: Any
) -> positions.Position:
    position = positions.Position(failures.frames_of(error) if error else ())
    position.stage, position.loader, position.contents = whole.stage, whole.loader, batch
    if batch.is_iterable:
        position.item = index
    else:
        position.dataset, position.sample = dataset, index
        position.follow_wrappers()
    return position


def _other_samples(batch: Contents, index: object) -> Iterator[Any]:
    dataset = batch.fetcher.dataset
    for each in indices_after(dataset, index):
        try:
            yield dataset[each]
        except Exception:
            continue
