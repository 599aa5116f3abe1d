"""How PyTorch's DataLoader makes one batch: the boundaries around each sample and around collate.

While a client is attached, the fetcher's own code runs on a stand-in for `self`, whose dataset and
`collate_fn` are wrapped. The user's objects and classes are never changed.
"""

from __future__ import annotations

import sys
import time

from dapdbg import _runtime, pipeline
from dapdbg.frameworks import deaths, torch_datasets, torch_loader
from dapdbg.pipeline import local
from dapdbg.stages import bad_data, failures, random_state
from dapdbg.stages.boundary import Batch, Boundary, Replay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from dapdbg._runtime import Arguments, Keywords

# Saving the random state takes some 15 µs. It is done for an epoch's first samples, and later
# while samples take so long that it does not show.
_FIRST_SAMPLES = 256
_SLOW_ENOUGH_SECONDS = 0.001

_NOT_REPEATABLE = "an iterable dataset cannot go back to an item that it has begun"
_SAMPLE, _ITEM, _BATCH = map(deaths.Progress.KINDS.index, ("sample", "item", "batch"))


class _WholeBatch(Boundary):
    """`fetch` itself. What fails in it outside any stage is stopped for by torch_loader.py."""

    hides_failures = False

    def caveat(self) -> str:
        return "Its samples get new random numbers."


_WHOLE_BATCH = _WholeBatch("batch")


class _Stage(Boundary):
    needs_user_code = False

    def __init__(self, name: str, function: Callable[..., Any], is_in_worker: bool) -> None:
        super().__init__(name)
        self.function = function
        self.hides_failures = is_in_worker
        self.site = _site_of(function)
        self.runs_user_code = bool(self.site and _runtime.owner_of(self.site[1]) == "user")
        #: The arguments of a call that has failed, since the frames no longer have them.
        self.failed: Arguments = ()
        self.random: random_state.State = []

    def note_failure(self, arguments: Arguments) -> None:
        self.failed = arguments
        bad_data.stop_clock()

    def rewind(self) -> None:
        self.failed = ()
        random_state.restore(self.random)

    def caveat(self) -> str:
        return "" if self.random else "Its random state was not saved, to keep quick samples quick."


class _Wrapping:
    """The wrappers for one fetcher. It must not refer to the fetcher, which refers to it."""

    def __init__(self, fetcher: Any, source: Any, is_in_worker: bool) -> None:
        self.source = source
        self.is_iterable = hasattr(fetcher, "dataset_iter")
        if self.is_iterable:
            self.method = "__next__"
        else:
            is_batched = fetcher.auto_collation and getattr(source, "__getitems__", None)
            self.method = "__getitems__" if is_batched else "__getitem__"
        self.sample = _Stage("sample", getattr(source, self.method), is_in_worker)
        self.sample.obstacle = _NOT_REPEATABLE if self.is_iterable else ""
        self.collate = _Stage("collate", fetcher.collate_fn, is_in_worker)
        self._checks = (
            bad_data.Checks(self.sample, yields_samples=self.method != "__getitems__"),
            bad_data.Checks(self.collate, yields_samples=False),
        )
        self._mode: object = None
        self._last_start = 0.0

    def begin_batch(self, samples_before: int, size: int, number: int | None) -> None:
        now = time.monotonic()
        is_slow = now - self._last_start > size * _SLOW_ENOUGH_SECONDS
        self._last_start = now
        mode = (samples_before < _FIRST_SAMPLES or is_slow, bad_data.enabled)
        if mode != self._mode:
            self._mode = mode
            self._wrap(*mode)
        self.sample.failed = self.collate.failed = ()
        self.numbers[:] = samples_before, number or 0
        if self.sample.hides_failures:
            _show_progress(_BATCH, number)

    def _wrap(self, is_detailed: bool, filters: dict[str, str]) -> None:
        numbers = self.numbers = [0, 0]
        source, method = self.source, self.method

        def sample_progress(arguments: Arguments) -> tuple[int, object]:
            if method == "__getitem__":
                return _SAMPLE, torch_datasets.resolve(source, arguments[0])[1]
            numbers[0] += 1
            return (_ITEM, numbers[0] - 1) if method == "__next__" else (_BATCH, numbers[1])

        def wrap(stage: _Stage, checks: bad_data.Checks, progress: Any) -> _runtime.Intercept:
            def before(arguments: Arguments, _keywords: Keywords) -> None:
                if is_detailed:
                    stage.random = [] if stage.obstacle else random_state.capture()
                    if stage.hides_failures:
                        _show_progress(*progress(arguments))
                checks.before()

            stage.random = []
            return stage.wrap(
                stage.function,
                before=before if is_detailed or filters else None,
                after=checks.after if filters else None,
            )

        self.proxy = torch_datasets.Proxy(source)
        setattr(self.proxy, method, wrap(self.sample, self._checks[0], sample_progress))
        self.collate_fn = wrap(self.collate, self._checks[1], lambda _: (_BATCH, numbers[1]))


class _StandIn:
    """`self` for one call of `fetch`."""

    def __init__(self, fetcher: Any, wrapping: _Wrapping) -> None:
        self.fetcher = fetcher
        self.wrapping = wrapping
        #: The places in the batch that the user has left out of `collate`, in the order they went.
        self.left_out: list[int] = []
        self.auto_collation = fetcher.auto_collation
        self.collate_fn = wrapping.collate_fn
        if wrapping.is_iterable:
            self.dataset_iter = wrapping.proxy
        else:
            self.dataset = torch_datasets.rebuild(fetcher.dataset, wrapping.proxy)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.fetcher, name)

    @property
    def ended(self) -> bool:
        return bool(self.fetcher.ended)

    @ended.setter
    def ended(self, value: bool) -> None:
        self.fetcher.ended = value


def adapt(module: Any) -> None:
    fetch = module._utils.fetch
    torch_datasets.adapt(sys.modules["torch.utils.data.dataset"])
    for kind in (fetch._MapDatasetFetcher, fetch._IterableDatasetFetcher):
        pipeline.add_reader(kind.fetch, _read_fetch)
        kind.fetch = _WHOLE_BATCH.wrap(kind.fetch, prepare=_on_batch)
    pipeline.add_reader(torch_datasets.Subset.__getitems__, _read_subset)
    failures.explainers.append(_explain_collate)


def _on_batch(arguments: Arguments, _keywords: Keywords) -> Arguments | None:
    fetcher, indices = arguments
    state = fetcher.__dict__
    size = len(indices) if type(indices) is list and fetcher.auto_collation else 1
    before = state["_dapdbg_before"] = state.get("_dapdbg_taken", 0)
    state["_dapdbg_taken"] = before + size
    if not _runtime.has_client() or type(fetcher).__module__ != "torch.utils.data._utils.fetch":
        return None

    source = state.get("dataset_iter")
    if source is None:
        source = torch_datasets.under_subsets(fetcher.dataset)
    caller = sys._getframe(1)
    is_in_worker = caller.f_code.co_name == "_worker_loop"
    wrapping = state.get("_dapdbg_wrapping")
    if wrapping is None or wrapping.source is not source:
        if not hasattr(type(source), "__next__" if "dataset_iter" in state else "__getitem__"):
            return None
        wrapping = state["_dapdbg_wrapping"] = _Wrapping(fetcher, source, is_in_worker)
    wrapping.begin_batch(before, size, local(caller, "idx") if is_in_worker else None)
    return _StandIn(fetcher, wrapping), indices


def _show_progress(kind: int, number: object) -> None:
    if (progress := torch_loader.progress) is not None:
        is_known = type(number) is int and abs(number) < 2**63
        progress[0], progress[1] = (kind, number) if is_known else (0, 0)  # type: ignore[call-overload]


def _site_of(function: Any) -> pipeline.Site | None:
    """Where a function, a `partial`, a callable object or a generator's body is defined."""
    function = getattr(function, "func", function)
    code = (
        getattr(getattr(function, "__self__", None), "gi_code", None)
        or getattr(function, "__code__", None)
        or getattr(type(function).__call__, "__code__", None)
    )
    return code and (code.co_name, code.co_filename, code.co_firstlineno)


class _Contents(Batch):
    """The batch in one frame of `fetch`."""

    def __init__(self, frame: FrameType) -> None:
        owner = local(frame, "self")
        self.stand_in: _StandIn | None = owner if type(owner) is _StandIn else None
        self.fetcher = owner.fetcher if self.stand_in else owner
        self.indices = local(frame, "possibly_batched_index")
        self.data = local(frame, "data")
        self.is_iterable = hasattr(self.fetcher, "dataset_iter")
        last_line = max(line or 0 for _, _, line in frame.f_code.co_lines())
        self.is_collating = frame.f_lineno == last_line

    def entries(self) -> list[tuple[Any, object, Any]]:
        """For each sample: the sampler's index, the underlying dataset, and the index in that."""
        batched = self.fetcher.auto_collation
        entries: list[tuple[Any, object, Any]]
        if self.is_iterable:
            first = getattr(self.fetcher, "_dapdbg_before", 0)
            count = len(self.data or ()) if batched else 1
            entries = [(None, None, number) for number in range(first, first + count)]
        else:
            entries = [
                (index, *torch_datasets.resolve(self.fetcher.dataset, index))
                for index in (self.indices if batched else [self.indices])
            ]
        for place in self.stand_in.left_out if self.stand_in else ():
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
            raise ValueError(_NOT_REPEATABLE)
        return self._replay_with(self.indices)

    def leave_out(self, sample: Any) -> Replay:
        entries = self.entries()
        places = [place for place, entry in enumerate(entries) if _is_same(entry[2], sample)]
        if self.is_iterable and not (self.is_collating and self.stand_in):
            raise ValueError(_NOT_REPEATABLE)
        if len(places) != 1:
            names = [entry[2] for entry in entries]
            raise ValueError(f"name a sample that is in this batch once: {names}")
        if len(entries) == 1:
            raise ValueError("it is the batch's only sample, and a batch cannot be empty")
        (place,) = places
        stand_in, data = self.stand_in, self.data
        if not (
            self.is_collating and stand_in and type(data) is list and len(data) == len(entries)
        ):
            return self._replay_with([entry[0] for at, entry in enumerate(entries) if at != place])

        def revise(arguments: Arguments) -> Arguments:
            del data[place]
            stand_in.left_out.append(place)
            return arguments

        return Replay(stand_in.wrapping.collate, revise)

    def _replay_with(self, indices: Any) -> Replay:
        def revise(arguments: Arguments) -> Arguments:
            if self.stand_in:
                wrapping = self.stand_in.wrapping
                wrapping.sample.failed = wrapping.collate.failed = ()
                self.stand_in.left_out.clear()
            return arguments[0], indices

        return Replay(_WHOLE_BATCH, revise)


def _is_same(one: Any, other: Any) -> bool:
    """An index can be any object, even an array."""
    return one is other or (type(one) is type(other) and (one == other) is True)


def _read_fetch(frame: FrameType, position: pipeline.Position) -> None:
    if frame.f_code.co_name == "fetch":
        _read_batch(frame, position)
    if position.stage == "fetch" and (index := local(frame, "idx")) is not None:
        assert isinstance(position.contents, _Contents)
        dataset = position.contents.fetcher.dataset
        position.dataset, position.sample = torch_datasets.resolve(dataset, index)


def _read_batch(frame: FrameType, position: pipeline.Position) -> None:
    batch = position.contents = _Contents(frame)
    wrapping = batch.stand_in.wrapping if batch.stand_in else None
    position.stage = "collate" if batch.is_collating else "fetch"
    position.sample = position.item = None
    position.boundary = None
    if wrapping:
        position.boundary = wrapping.collate if batch.is_collating else wrapping.sample
    if batch.is_collating:
        if wrapping and wrapping.collate.failed and (odd := _odd_sample(batch)):
            _, position.dataset, number = batch.entries()[odd[0]]
            setattr(position, "item" if batch.is_iterable else "sample", number)
    elif batch.is_iterable:
        position.dataset = batch.fetcher.dataset
        position.item = batch.fetcher._dapdbg_before + len(batch.data or ())
    elif not batch.fetcher.auto_collation:
        _, position.dataset, position.sample = batch.entries()[0]
    elif wrapping and wrapping.sample.failed and wrapping.method == "__getitem__":
        index = wrapping.sample.failed[0]
        position.dataset, position.sample = torch_datasets.resolve(wrapping.source, index)


def _read_subset(frame: FrameType, position: pipeline.Position) -> None:
    index = local(frame, "idx")
    if position.stage == "fetch" and position.sample is None and index is not None:
        position.dataset, position.sample = torch_datasets.resolve(local(frame, "self"), index)


def _odd_sample(batch: _Contents) -> tuple[int, int, list[str]] | None:
    from dapdbg.stages import outline

    is_list_of_samples = batch.fetcher.auto_collation and type(batch.data) is list
    return outline.odd_one_out(batch.data) if is_list_of_samples else None


def _explain_collate(_exception: BaseException, position: pipeline.Position) -> str:
    batch = position.contents
    if not (isinstance(batch, _Contents) and batch.is_collating and (odd := _odd_sample(batch))):
        return ""
    place, usual, (path, its, theirs) = odd
    names = [entry[2] for entry in batch.entries()]
    kind = "item" if batch.is_iterable else "sample"
    where = f"At {path}, {kind}" if path else kind.capitalize()
    return f"{where} {names[place]} has {its}, but {kind} {names[usual]} has {theirs}."
