"""How PyTorch's DataLoader makes one batch: the boundaries around each sample and around collate.

While the job is observed, the fetcher's own code runs on a stand-in for `self`, whose dataset and
`collate_fn` are wrapped. The user's objects and classes are never changed.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from functools import partial
from operator import attrgetter, methodcaller
from types import FrameType, FunctionType, GeneratorType, MethodType, MethodWrapperType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.torch import datasets, skips
from dapdbg._pipeline import bad_data, failures, random_state, skipping
from dapdbg._pipeline.boundary import Boundary
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._pipeline.outline import Outline

# Saving the random state takes up to 60 µs. It is done for an epoch's first samples, and later
# while samples take so long that it does not show.
_FIRST_SAMPLES = 32

#: For each way to get samples, the function that does so and the journal's name for it. Unlike an
#: attribute look-up, the operators pass over an instance's own method, as the fetcher does.
_GETTERS: dict[str, tuple[Callable[..., Any], _runtime.Kind]] = {
    "__getitem__": (_runtime.getitem, "sample"),
    "__next__": (next, "item"),
    "__getitems__": (_runtime.getitems, "samples"),
}

NOT_REPEATABLE = "an iterable dataset cannot go back to an item that it has begun"


class _WholeBatch(Boundary):
    """`fetch` itself. What fails in it outside any stage is stopped for by loaders.py."""

    def hides(self, error: BaseException, caller: FrameType | None) -> bool:
        return False

    def caveat(self) -> str:
        return "Its samples get new random numbers."


WHOLE_BATCH = _WholeBatch("batch")
WHOLE_BATCH.meter = None  # Each fetcher has its own.


class _Tally(skipping.Tally):
    def __init__(self, fetcher: object) -> None:
        super().__init__()
        self._fetcher = weakref.ref(fetcher)

    def catch_up(self) -> None:
        if (record := records.get(self._fetcher())) is not None:
            self.samples = record.taken


class _Stage(Boundary):
    """Its calls have the dataset, or else the function, as their first argument."""

    needs_user_code = False
    #: What the second is called, if they have one.
    argument = "index"

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        is_in_worker: bool,
        tally: _Tally,
        meter: _runtime.Meter,
    ) -> None:
        super().__init__(name, meter)
        self._is_in_worker = is_in_worker
        self._tally = tally
        self.site = _site_of(function)
        self.runs_user_code = bool(self.site and _runtime.owner_of(self.site[1]) == "user")
        #: The other arguments of a call that has failed, since the frames no longer have them.
        self.failed: _runtime.Arguments = ()
        #: For `collate`, the words that it failed with.
        self.complaint = ""
        self.random: random_state.State = []

    def hides(self, error: BaseException, caller: FrameType | None) -> bool:
        """With no worker, a failure goes to the user's own loop, which may be ready for it."""
        if self._tally.allows(error) and not self.obstacle:
            return False
        if self._is_in_worker:
            return True
        from dapdbg._pipeline import handlers

        is_wanted = _runtime.filter_matches(failures.FILTER, error)
        return is_wanted and not handlers.may_be_handled(error, caller)

    def note_failure(self, arguments: _runtime.Arguments, error: BaseException) -> None:
        self.failed = arguments[1:]
        if self.name == "collate":
            self.complaint = summarize(error)
        bad_data.stop_clock()
        self._tally.catch_up()
        _runtime.unsettle_fetchers()

    def rewind(self) -> None:
        self.failed = ()
        _runtime.unsettle_fetchers()
        random_state.restore(self.random)

    def caveat(self) -> str:
        return "" if self.random else "Its random state was not saved, to keep quick samples quick."

    def inputs(self, arguments: _runtime.Arguments) -> dict[str, object]:
        if self.name == "collate":
            return {"samples": arguments[1]}
        return dict(zip(("dataset", self.argument), arguments, strict=False))


class Wrapping:
    """The wrappers for one fetcher.

    A dataset or a `collate_fn` may refer to the loader's iterator, and so to the fetcher. So this
    holds neither, and each batch binds them anew.
    """

    def __init__(
        self,
        integration: Integration,
        fetcher: Any,
        source: Any,
        is_in_worker: bool,
        recover: Callable[..., object],
        meter: Callable[[_runtime.Kind], _runtime.Meter],
    ) -> None:
        self.integration = integration
        self.tally = _Tally(fetcher)
        self._recover = recover
        self.made_for = id(source), id(fetcher.collate_fn)
        self.is_iterable = hasattr(fetcher, "dataset_iter")
        if self.is_iterable:
            self.method = "__next__"
        else:
            is_batched = fetcher.auto_collation and getattr(source, "__getitems__", None)
            self.method = "__getitems__" if is_batched else "__getitem__"
        self._getter, kind = _GETTERS[self.method]
        self.sample = _Stage(
            "sample", getattr(source, self.method), is_in_worker, self.tally, meter(kind)
        )
        self.sample.obstacle = NOT_REPEATABLE if self.is_iterable else ""
        self.sample.argument = "indices" if kind == "samples" else "index"
        self.collate = _Stage(
            "collate", fetcher.collate_fn, is_in_worker, self.tally, meter("collate")
        )
        of_sample = bad_data.Checks(self.sample, yields_samples=self.method != "__getitems__")
        self._checks = of_sample, bad_data.Checks(self.collate, yields_samples=False, of=of_sample)
        self._mode: object = None
        #: What an item of a stream's first good batch looked like, if failures are being skipped.
        self.good_item: Outline | None = None
        #: Whether later batches can do without `begin_batch`, until `unsettle_fetchers` is called.
        self.is_settled = False

    def begin_batch(self, samples_before: int, is_slow: bool) -> None:
        saves_random_state = _runtime.has_client() and (samples_before < _FIRST_SAMPLES or is_slow)
        needs_item = self.is_iterable and self.good_item is None and bool(skipping.failure_log())
        mode = (saves_random_state, config.checks, skipping.has_skips(), needs_item)
        if mode != self._mode:
            self._mode = mode
            self._wrap(*mode)
        self.sample.failed = self.collate.failed = ()
        self.is_settled = not (saves_random_state or skipping.has_skips() or needs_item)

    def _note_good_item(self, arguments: _runtime.Arguments, *_call: object) -> None:
        """A stream has no other items to fetch, where a batch has no majority."""
        from dapdbg._pipeline import outline

        items = arguments[1]
        self.good_item = {}
        if type(items) is list and items:
            self.good_item = registry.attempt(outline.outline, lambda _error: None, items[0]) or {}

    def _wrap(
        self, saves_random_state: bool, filters: dict[str, str], has_skips: bool, needs_item: bool
    ) -> None:
        tally, recover_stage = self.tally, self._recover

        def wrap(stage: _Stage, call: Any, checks: bad_data.Checks, **more: Any) -> Any:
            def before(*_call: object) -> None:
                if saves_random_state and not stage.obstacle:
                    stage.random = random_state.capture()
                checks.before()

            def recover(arguments: _runtime.Arguments, _keywords: object, error: Any) -> object:
                if not tally.allows(error):
                    return NotImplemented
                return recover_stage(stage.name, arguments, error, sys._getframe().f_back)

            stage.random = []
            return self.integration.wrap(
                registry.stage_watchers.first(stage, call) or call,
                before=before if saves_random_state or filters else None,
                after=checks.after if filters else None,
                recover=recover,
                **stage.hooks(),
                **more,
            )

        repeat = _pass_over_skipped if has_skips and self.is_iterable else None
        self.get_sample = wrap(self.sample, self._getter, self._checks[0], repeat=repeat)
        call: Any = _runtime.call
        if needs_item:
            call = self.integration.wrap(call, after=self._note_good_item)
        self.call_collate = wrap(self.collate, call, self._checks[1])


def _pass_over_skipped(
    arguments: _runtime.Arguments, _keywords: object, item: object
) -> _runtime.Arguments | None:
    return arguments if skipping.is_skipped(skips.item_key(item)) else None


#: A `FetcherRecord` for each fetcher.
records = SideTable()


def samples_before(fetcher: object) -> int:
    record: _runtime.FetcherRecord | None = records.get(fetcher)
    return 0 if record is None else record.before


class StandIn:
    """`self` for `fetch`: for one call, or for a run of them in which nothing happens.

    Its properties are native, so that they add no frame to a batch.
    """

    #: How many of its samples have failed, and been skipped.
    failures = 0

    def __init__(self, fetcher: Any, source: Any, wrapping: Wrapping) -> None:
        self._fetcher = weakref.ref(fetcher)
        self.wrapping = wrapping
        #: The places in the batch that the user has left out of `collate`, in the order they went.
        self.left_out: list[int] = []
        self.auto_collation, self.drop_last = fetcher.auto_collation, fetcher.drop_last
        self.collate_fn: Any = _runtime.Bound(wrapping.call_collate, fetcher.collate_fn)
        self._source = _runtime.Bound(wrapping.get_sample, source)
        self._subsets: list[Any] = []
        if wrapping.is_iterable:
            self.dataset_iter = self._source
        else:
            is_batched = wrapping.method == "__getitems__"
            proxy = datasets.BatchedProxy(self._source) if is_batched else self._source
            self.dataset = datasets.rebuild(fetcher.dataset, proxy, self._subsets)

    def reusable_parts(self) -> tuple[_runtime.Bound, _runtime.Bound, tuple[Any, ...]] | None:
        """For `FetcherRecord.settle`. What else a `Subset` was given might refer to the fetcher."""
        if any(vars(each).keys() != {"dataset", "indices"} for each in self._subsets):
            return None
        return self._source, self.collate_fn, tuple(self._subsets)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.fetcher, name)

    def _end(self, value: bool) -> None:
        self.fetcher.ended = value

    fetcher: Any = property(methodcaller("_fetcher"))
    source: Any = property(attrgetter("_source.real"))
    ended: Any = property(attrgetter("fetcher.ended"), _end)


def _site_of(function: Any) -> frames.Site | None:
    """Where a function, a `partial`, a callable object or a generator's body is defined."""
    # By their types, since any other object may have a `__getattr__` of the user's.
    while type(function) is partial:
        function = function.func
    if type(function) is MethodWrapperType and type(function.__self__) is GeneratorType:
        code = function.__self__.gi_code
    else:
        function = function.__func__ if type(function) is MethodType else function
        function = function if type(function) is FunctionType else type(function).__call__
        if type(function) is not FunctionType:
            return None
        code = function.__code__
    return frames.site_of(code)
