"""The batch that a DataLoader is making, and the ways to make it again."""

from __future__ import annotations

import sys
from functools import cache
from types import CodeType, FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.frames import callers, local
from dapdbg._integrations.torch import datasets, loaders
from dapdbg._integrations.torch.skips import item_key, without_skipped
from dapdbg._integrations.torch.stand_in import NOT_REPEATABLE, WHOLE_BATCH, StandIn, samples_before
from dapdbg._pipeline import positions, provenance, skipping
from dapdbg._pipeline.datasets import Level, as_index, is_meant, is_same_index
from dapdbg._pipeline.stage import Batch, Replay

COLLATE = "torch.utils.data._utils.collate"


class Contents(Batch):
    """The batch in one frame of `fetch`."""

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame
        self._in_hand: tuple[Level, Any] | None = None
        owner = local(frame, "self")
        self.stand_in: StandIn | None = owner if type(owner) is StandIn else None
        self.fetcher = owner.fetcher if self.stand_in else owner
        self.indices = local(frame, "possibly_batched_index")
        self.data = local(frame, "data")
        self.is_iterable = hasattr(self.fetcher, "dataset_iter")
        self.is_collating = frame.f_lineno == _last_line(frame.f_code)

    def entries(self) -> list[tuple[Any, object, Any]]:
        """For each sample: the sampler's index, the underlying dataset, and the index in that."""
        batched = self.fetcher.auto_collation
        left_out = self.stand_in.left_out if self.stand_in else []
        entries: list[tuple[Any, object, Any]]
        if self.is_iterable:
            first = samples_before(self.fetcher)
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

    def levels(self) -> list[Level] | None:
        if self.is_iterable:
            return None
        indices = (
            index if as_index(index) is None else as_index(index) for index, *_ in self.entries()
        )
        return [Level(self.fetcher.dataset, index) for index in indices]

    def samples(self) -> list[Any] | None:
        return None if self.is_iterable else self.names()

    def names(self) -> list[Any]:
        """What the user calls each: its index under any wrappers, or an item's number."""
        return [self._name_of(Level(dataset, index)) for _, dataset, index in self.entries()]

    def _name_of(self, entry: Level) -> Any:
        if self._in_hand is not None and _is_same_level(entry, self._in_hand[0]):
            return self._in_hand[1]
        return provenance.follow(entry)[-1].index

    def note_in_hand(self, entry: Level, sample: Any) -> None:
        self._in_hand = entry, sample

    def sampler_level(self, entry: Level) -> Level | None:
        for level, (_, dataset, index) in zip(self.levels() or (), self.entries(), strict=False):
            if _is_same_level(Level(dataset, index), entry):
                return level
        return None

    def odd_sample(self, complaint: str, data: Any = None) -> tuple[int, int, list[str]] | None:
        from dapdbg._pipeline import blame

        data = self.data if data is None else data
        if not (self.fetcher.auto_collation and type(data) is list):
            return None
        is_strict = self.fetcher.collate_fn is sys.modules[COLLATE].default_collate
        earlier = self.stand_in.wrapping.good_item if self.stand_in else None
        try:
            return blame.odd_one_out(data, complaint, is_strict=is_strict, earlier=earlier)
        except Exception:
            return None  # The samples are broken, and that must not cost the user the stop.

    def fetch_again(self) -> Replay:
        if self.is_iterable:
            raise ValueError(NOT_REPEATABLE)
        return self._replay_with(self.indices)

    def leave_out(self, sample: Any) -> Replay:
        entries, place = self.entries(), self._place_of(sample)
        if len(entries) == 1:
            raise ValueError("it is the batch's only sample, and a batch cannot be empty")
        replay = self._without(entries, place)
        if self.is_iterable:
            return replay
        at = positions.locate(callers(self._frame))
        loader = loaders.key_of_loader(self._frame.f_back)
        key = f"{loaders.skip_key(loader, entries[place][0])} {at.epoch} {at.batch}"

        def revise(arguments: _runtime.Arguments) -> _runtime.Arguments:
            skipping.skip(key)  # So that the consumer knows what its batch lacks.
            return replay.revise(arguments)

        return Replay(replay.boundary, revise)

    def skip(self, sample: Any) -> Replay | None:
        entries, place = self.entries(), self._place_of(sample)
        if self.is_iterable:
            skipping.skip(item_key(self.data[place] if self.fetcher.auto_collation else self.data))
            return self._without(entries, place) if len(entries) > 1 else None
        loader = loaders.key_of_loader(self._frame.f_back)
        skipping.skip(loaders.skip_key(loader, entries[place][0]))
        if len(entries) > 1:
            return self._without(entries, place)
        return self._replay_with(without_skipped(loader, self.fetcher, self.indices))

    def _place_of(self, sample: Any) -> int:
        if self.is_iterable and not (self.is_collating and self.stand_in):
            raise ValueError(NOT_REPEATABLE)
        names = self.names()
        self.level_of(sample)  # It explains a name that several samples have.
        levels = self.levels() or [Level(None, name) for name in names]
        places = [at for at, name in enumerate(names) if is_meant(sample, levels[at], name)]
        if len(places) != 1:
            raise ValueError(
                f"Say which sample, as in `leave_out({names[0]!r:.80})`. "
                f"It must be in this batch once: {names}"
            )
        return places[0]

    def _without(self, entries: list[tuple[Any, object, Any]], place: int) -> Replay:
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


@cache
def _last_line(code: CodeType) -> int:
    return max(line or 0 for _, _, line in code.co_lines())


def _is_same_level(one: Level, other: Level) -> bool:
    return one.dataset is other.dataset and is_same_index(one.index, other.index)
