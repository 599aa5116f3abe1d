"""How PyTorch's DataLoader makes one batch: the boundaries around each sample and around collate.

While a client is attached, the fetcher's own code runs on a stand-in for `self`, whose dataset and
`collate_fn` are wrapped. The user's objects and classes are never changed.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from functools import partial
from operator import getitem
from types import FunctionType, GeneratorType, MethodType, MethodWrapperType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.stdlib import children
from dapdbg._integrations.torch import datasets, loaders
from dapdbg._pipeline import bad_data, random_state
from dapdbg._pipeline.boundary import Boundary
from dapdbg._state import config
from dapdbg._state.integration import Integration

MODULE = "torch.utils.data._utils.fetch"

# Saving the random state takes up to 60 µs. It is done for an epoch's first samples, and later
# while samples take so long that it does not show.
_FIRST_SAMPLES = 32
_SLOW_ENOUGH_SECONDS = 0.002

#: Unlike an attribute look-up, these pass over an instance's own method, as the fetcher does.
_OPERATORS: dict[str, Callable[..., Any]] = {"__getitem__": getitem, "__next__": next}

NOT_REPEATABLE = "an iterable dataset cannot go back to an item that it has begun"
_SAMPLE, _ITEM, _BATCH = map(children.Progress.KINDS.index, ("sample", "item", "batch"))


class _WholeBatch(Boundary):
    """`fetch` itself. What fails in it outside any stage is stopped for by loaders.py."""

    hides_failures = False

    def caveat(self) -> str:
        return "Its samples get new random numbers."


WHOLE_BATCH = _WholeBatch("batch")


class _Stage(Boundary):
    """Its calls have the dataset, or else the function, as their first argument."""

    needs_user_code = False

    def __init__(self, name: str, function: Callable[..., Any], is_in_worker: bool) -> None:
        super().__init__(name)
        self.hides_failures = is_in_worker
        self.site = _site_of(function)
        self.runs_user_code = bool(self.site and _runtime.owner_of(self.site[1]) == "user")
        #: The other arguments of a call that has failed, since the frames no longer have them.
        self.failed: _runtime.Arguments = ()
        #: For `collate`, the words that it failed with.
        self.complaint = ""
        self.random: random_state.State = []

    def note_failure(self, arguments: _runtime.Arguments, error: BaseException) -> None:
        self.failed = arguments[1:]
        if self.name == "collate":
            self.complaint = summarize(error)
        bad_data.stop_clock()

    def rewind(self) -> None:
        self.failed = ()
        random_state.restore(self.random)

    def caveat(self) -> str:
        return "" if self.random else "Its random state was not saved, to keep quick samples quick."

    def inputs(self, arguments: _runtime.Arguments) -> dict[str, object]:
        if self.name == "collate":
            return {"samples": arguments[1]}
        owner = (
            getattr(arguments[0], "__self__", None) if type(arguments[0]) is MethodType else None
        )
        names = ("dataset", "index") if owner is None else ("dataset", "indices")
        return dict(
            zip(names, (arguments[0] if owner is None else owner, *arguments[1:]), strict=False)
        )


class _Wrapping:
    """The wrappers for one fetcher.

    A dataset or a `collate_fn` may refer to the loader's iterator, and so to the fetcher. So this
    holds neither, and each batch binds them anew.
    """

    def __init__(
        self, integration: Integration, fetcher: Any, source: Any, is_in_worker: bool
    ) -> None:
        self._integration = integration
        self.made_for = id(source), id(fetcher.collate_fn)
        self.is_iterable = hasattr(fetcher, "dataset_iter")
        if self.is_iterable:
            self.method = "__next__"
        else:
            is_batched = fetcher.auto_collation and getattr(source, "__getitems__", None)
            self.method = "__getitems__" if is_batched else "__getitem__"
        self.sample = _Stage("sample", getattr(source, self.method), is_in_worker)
        self.sample.obstacle = NOT_REPEATABLE if self.is_iterable else ""
        self.collate = _Stage("collate", fetcher.collate_fn, is_in_worker)
        of_sample = bad_data.Checks(self.sample, yields_samples=self.method != "__getitems__")
        self._checks = of_sample, bad_data.Checks(self.collate, yields_samples=False, of=of_sample)
        self._mode: object = None
        self._last_start = 0.0

    def begin_batch(self, samples_before: int, size: int, number: int | None) -> None:
        now = time.monotonic()
        is_slow = now - self._last_start > size * _SLOW_ENOUGH_SECONDS
        self._last_start = now
        mode = (samples_before < _FIRST_SAMPLES or is_slow, config.checks)
        if mode != self._mode:
            self._mode = mode
            self._wrap(*mode)
        self.sample.failed = self.collate.failed = ()
        self.numbers[:] = samples_before, number or 0
        if self.sample.hides_failures:
            _show_progress(_BATCH, number)

    def _wrap(self, is_detailed: bool, filters: dict[str, str]) -> None:
        numbers = self.numbers = [0, 0]
        method = self.method

        def sample_progress(arguments: _runtime.Arguments) -> tuple[int, object]:
            if method == "__getitem__":
                return _SAMPLE, datasets.resolve(*arguments)[1]
            numbers[0] += 1
            return (_ITEM, numbers[0] - 1) if method == "__next__" else (_BATCH, numbers[1])

        def wrap(stage: _Stage, call: Any, checks: bad_data.Checks, progress: Any) -> Any:
            def before(arguments: _runtime.Arguments, _keywords: object) -> None:
                if is_detailed:
                    stage.random = [] if stage.obstacle else random_state.capture()
                    if stage.hides_failures:
                        _show_progress(*progress(arguments))
                checks.before()

            stage.random = []
            return self._integration.wrap(
                call,
                before=before if is_detailed or filters else None,
                after=checks.after if filters else None,
                **stage.hooks(),
            )

        getter = _OPERATORS.get(method, _runtime.call)
        self.get_sample = wrap(self.sample, getter, self._checks[0], sample_progress)
        self.call_collate = wrap(
            self.collate, _runtime.call, self._checks[1], lambda _: (_BATCH, numbers[1])
        )


class _Record:
    """What is known of one fetcher."""

    #: How many samples it was asked for before the batch in hand, and with that batch.
    before = 0
    taken = 0
    wrapping: _Wrapping | None = None


_records = SideTable()


def samples_before(fetcher: object) -> int:
    record: _Record = _records.get(fetcher, _Record)
    return record.before


class StandIn:
    """`self` for one call of `fetch`."""

    def __init__(self, fetcher: Any, source: Any, wrapping: _Wrapping) -> None:
        self.fetcher = fetcher
        self.source = source
        self.wrapping = wrapping
        #: The places in the batch that the user has left out of `collate`, in the order they went.
        self.left_out: list[int] = []
        self.auto_collation = fetcher.auto_collation
        self.collate_fn = MethodType(wrapping.call_collate, fetcher.collate_fn)
        proxy = datasets.Proxy(source)
        first = source if wrapping.method in _OPERATORS else source.__getitems__
        setattr(proxy, wrapping.method, MethodType(wrapping.get_sample, first))
        if wrapping.is_iterable:
            self.dataset_iter = proxy
        else:
            self.dataset = datasets.rebuild(fetcher.dataset, proxy)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.fetcher, name)

    @property
    def ended(self) -> bool:
        return bool(self.fetcher.ended)

    @ended.setter
    def ended(self, value: bool) -> None:
        self.fetcher.ended = value


def adapt(integration: Integration) -> None:
    fields = ("dataset", "auto_collation", "collate_fn")
    integration.need(f"{MODULE}:_MapDatasetFetcher", fields=fields)
    integration.need(f"{MODULE}:_IterableDatasetFetcher", fields=("dataset_iter", "ended"))
    parameters = ("self", "possibly_batched_index")
    hooks = {"prepare": partial(_on_batch, integration), **WHOLE_BATCH.hooks()}
    # Only a count of items cannot be worked out later, so the rest waits for a client.
    integration.patch(f"{MODULE}:_IterableDatasetFetcher.fetch", *parameters, **hooks)
    integration.patch(
        f"{MODULE}:_MapDatasetFetcher.fetch", *parameters, when=_runtime.has_client, **hooks
    )


def _on_batch(
    integration: Integration, arguments: _runtime.Arguments, _keywords: object
) -> _runtime.Arguments | None:
    fetcher, indices = arguments
    if (record := _records.get(fetcher)) is None:
        _records.set(fetcher, record := _Record())
    size = len(indices) if type(indices) is list and fetcher.auto_collation else 1
    record.before, record.taken = record.taken, record.taken + size
    if not _runtime.has_client() or type(fetcher).__module__ != MODULE:
        return None

    is_iterable = hasattr(fetcher, "dataset_iter")
    source = fetcher.dataset_iter if is_iterable else datasets.under_subsets(fetcher.dataset)
    caller = sys._getframe(1)
    is_in_worker = caller.f_code.co_name == "_worker_loop"
    wrapping = record.wrapping
    if wrapping is None or wrapping.made_for != (id(source), id(fetcher.collate_fn)):
        if not hasattr(type(source), "__next__" if is_iterable else "__getitem__"):
            return None
        wrapping = record.wrapping = _Wrapping(integration, fetcher, source, is_in_worker)
    wrapping.begin_batch(record.before, size, frames.local(caller, "idx") if is_in_worker else None)
    return StandIn(fetcher, source, wrapping), indices


def _show_progress(kind: int, number: object) -> None:
    if (progress := loaders.progress) is not None:
        is_known = type(number) is int and abs(number) < 2**63
        progress[0], progress[1] = (kind, number) if is_known else (0, 0)  # type: ignore[call-overload]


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
