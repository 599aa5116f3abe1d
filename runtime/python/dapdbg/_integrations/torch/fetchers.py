"""How PyTorch's DataLoader makes one batch: the boundaries around each sample and around collate.

While a client is attached, the fetcher's own code runs on a stand-in for `self`, whose dataset and
`collate_fn` are wrapped. The user's objects and classes are never changed.
"""

from __future__ import annotations

import sys
import time
from functools import partial
from operator import getitem
from types import FunctionType, GeneratorType, MethodType, MethodWrapperType

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._integrations.stdlib import children
from dapdbg._integrations.torch import datasets, loaders
from dapdbg._pipeline import bad_data, positions, random_state
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.positions import local
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._runtime import Arguments, Keywords

# Saving the random state takes up to 60 µs. It is done for an epoch's first samples, and later
# while samples take so long that it does not show.
_FIRST_SAMPLES = 32
_SLOW_ENOUGH_SECONDS = 0.002

#: Unlike an attribute look-up, these pass over an instance's own method, as the fetcher does.
_OPERATORS: dict[str, Callable[..., Any]] = {"__getitem__": getitem, "__next__": next}

NOT_REPEATABLE = "an iterable dataset cannot go back to an item that it has begun"
_SAMPLE, _ITEM, _BATCH = map(children.Progress.KINDS.index, ("sample", "item", "batch"))


class _WholeBatch(Boundary):
    """`fetch` itself. What fails in it outside any stage is stopped for by torch_loader.py."""

    hides_failures = False

    def caveat(self) -> str:
        return "Its samples get new random numbers."


WHOLE_BATCH = _WholeBatch("batch")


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
        #: For `collate`, the words that it failed with.
        self.complaint = ""
        self.random: random_state.State = []

    def note_failure(self, arguments: Arguments, error: BaseException) -> None:
        self.failed = arguments
        if self.name == "collate":
            self.complaint = summarize(error)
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
        if builtin := _OPERATORS.get(self.method):
            self.sample.function = MethodType(builtin, source)
        self.sample.obstacle = NOT_REPEATABLE if self.is_iterable else ""
        self.collate = _Stage("collate", fetcher.collate_fn, is_in_worker)
        self._checks = (
            bad_data.Checks(self.sample, yields_samples=self.method != "__getitems__"),
            bad_data.Checks(self.collate, yields_samples=False),
        )
        self._mode: object = None
        self._last_start = 0.0

    def fits(self, source: object, collate_fn: object) -> bool:
        return source is self.source and collate_fn is self.collate.function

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
                return _SAMPLE, datasets.resolve(source, arguments[0])[1]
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

        self.proxy = datasets.Proxy(source)
        setattr(self.proxy, method, wrap(self.sample, self._checks[0], sample_progress))
        self.collate_fn = wrap(self.collate, self._checks[1], lambda _: (_BATCH, numbers[1]))


class StandIn:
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
            self.dataset = datasets.rebuild(fetcher.dataset, wrapping.proxy)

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
    datasets.adapt(sys.modules["torch.utils.data.dataset"])
    unwrapped = [fetch._MapDatasetFetcher]

    def wrap(kind: Any) -> None:
        kind.fetch = WHOLE_BATCH.wrap(kind.fetch, prepare=_on_batch)

    def on_config() -> None:
        if unwrapped and _runtime.has_client():
            wrap(unwrapped.pop())

    # Only a count of items cannot be worked out later, so the rest waits for a first client.
    wrap(fetch._IterableDatasetFetcher)
    config.listeners.append(on_config)
    on_config()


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
        source = datasets.under_subsets(fetcher.dataset)
    caller = sys._getframe(1)
    is_in_worker = caller.f_code.co_name == "_worker_loop"
    wrapping = state.get("_dapdbg_wrapping")
    if wrapping is None or not wrapping.fits(source, fetcher.collate_fn):
        if not hasattr(type(source), "__next__" if "dataset_iter" in state else "__getitem__"):
            return None
        wrapping = state["_dapdbg_wrapping"] = _Wrapping(fetcher, source, is_in_worker)
    wrapping.begin_batch(before, size, local(caller, "idx") if is_in_worker else None)
    return StandIn(fetcher, wrapping), indices


def _show_progress(kind: int, number: object) -> None:
    if (progress := loaders.progress) is not None:
        is_known = type(number) is int and abs(number) < 2**63
        progress[0], progress[1] = (kind, number) if is_known else (0, 0)  # type: ignore[call-overload]


def _site_of(function: Any) -> positions.Site | None:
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
    return positions.site_of(code)
