"""In a replay: takes a DataLoader straight to the recorded batch. replayed_batch.py then makes it.

Every pass that comes before, of any loader, ends after one batch. The recorded pass begins with the
recorded indices, and hands them to the worker that had them.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from typing import Any

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._integrations.torch import loaders
from dapdbg._pipeline import names, pauses
from dapdbg._pipeline.recorded import plan as plans
from dapdbg._state.integration import Integration

_BASE, _MULTI = "_BaseDataLoaderIter", "_MultiProcessingDataLoaderIter"


def adapt(integration: Integration) -> None:
    integration.need(_BASE, fields=("_sampler_iter", "_base_seed", "_num_yielded", "_timeout"))
    integration.need(_MULTI, fields=("_worker_queue_idx_cycle", "_send_idx", "_rcvd_idx"))
    if (plan := plans.of_kind("batch")) is None:
        return
    from dapdbg._integrations.torch import replayed_batch

    replayed_batch.adapt(integration, plan)
    steering = _Steering(plan)
    if steering.is_on_failed_rank() and plan["initial_seed"] is not None:
        # This is during the program's import of PyTorch, so an unseeded `random_split` repeats.
        sys.modules["torch._C"].default_generator.manual_seed(plan["initial_seed"])
    integration.patch(
        f"{_BASE}.__init__", "self", "loader", before=steering.skip_epochs, after=steering.seed
    )
    integration.patch("_SingleProcessDataLoaderIter.__init__", "self", after=steering.begin_pass)
    integration.patch(f"{_BASE}._reset", "self", after=steering.begin_pass)
    if plan["stage"] == "step":
        integration.patch(
            f"{_BASE}.__next__", "self", before=steering.end_step, after=steering.begin_step
        )


class _Steering:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self.has_arrived = False
        #: The id of the iterator that has the recorded batch, until the step on that has ended.
        self._iterator = 0
        self._stops_before_step: int | None = None

    def is_on_failed_rank(self) -> bool:
        """The others skip the same passes, so that the ranks' collectives still pair up."""
        return names.rank() is None or self._plan["rank"] in (None, names.rank())

    def skip_epochs(self, arguments: _runtime.Arguments, _keywords: object) -> None:
        from dapdbg._pipeline.recorded.survey import Survey

        plan, loader = self._plan, arguments[1]
        record = loaders.record_of(loader)
        if self.has_arrived or record["key"] != plan["key"] or plan["each_epoch"]:
            return
        record["epoch"] = plan["epoch"] - 1
        roots = [("dataset", loader.dataset), ("collate_fn", loader.collate_fn)]
        for path, keeper in Survey(roots).epoch_keepers.items():
            if path in plan["epochs"]:
                keeper.set_epoch(plan["epochs"][path])

    def seed(self, arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
        """`worker_init_fn` and `get_worker_info` then see what they saw."""
        plan, (iterator, loader, *_) = self._plan, arguments
        is_meant = loaders.record_of(loader)["key"] == plan["key"] and self.is_on_failed_rank()
        if is_meant and not self.has_arrived and plan["seed"] is not None:
            iterator._base_seed = plan["seed"] - plan["worker"]
            iterator._timeout = 0 if plan["is_stream"] else iterator._timeout

    def begin_pass(self, arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
        plan, iterator = self._plan, arguments[0]
        if self.has_arrived or (record := loaders.record_of_iterator(iterator)) is None:
            return
        if (record["key"], record["epoch"]) != (plan["key"], plan["epoch"]):
            text = f"skipping all but the first batch of {record['name']}."
            pauses.tell(text, once=text)
            iterator._sampler_iter = _CutShort(iterator._sampler_iter, self)
            return
        self.has_arrived = True
        if self.is_on_failed_rank():
            self._iterator = id(iterator)
            first = self._first_indices(iterator._sampler_iter)
            steered = itertools.chain(first, iterator._sampler_iter)
            iterator._sampler_iter = _Renumbered(steered, iterator, plan)

    def _first_indices(self, sampler: Iterator[Any]) -> list[Any]:
        from dapdbg._pipeline.recorded import values

        if self._plan["is_stream"]:
            return []
        own = next(sampler, None)
        try:
            return [values.Decoder(self._plan).decode(self._plan["indices"], own)]
        except values.ERRORS as error:
            pauses.tell(f"cannot give the batch its recorded indices: {summarize(error)}")
            return [own]

    # For a failure in the code that consumes the batch.

    def begin_step(self, arguments: _runtime.Arguments, _keywords: object, _batch: object) -> None:
        from dapdbg._pipeline.recorded import target

        if id(arguments[0]) == self._iterator and self._stops_before_step is None:
            self._stops_before_step = _runtime.stop_count()
            target.restore(self._plan["consumer"], [])
            target.arrive(self._plan)
            pauses.tell(f"this is the start of {self._plan['title']}.")
            _runtime.step_into_next_call()

    def end_step(self, arguments: _runtime.Arguments, _keywords: object) -> None:
        """A trainer that reads ahead asks for the next batch before the step has begun."""
        has_begun = self._stops_before_step not in (None, _runtime.stop_count())
        if id(arguments[0]) == self._iterator and has_begun:
            self._iterator = 0
            pauses.tell(f"the failure did not come back: the step is over. {self._plan['hint']}")
            _runtime.stop_here(sys._getframe().f_back)


class _CutShort:
    """A sampler that ends early. It goes on after all if it is zipped with the loader meant."""

    def __init__(self, sampler: Iterator[Any], steering: _Steering) -> None:
        self._sampler = sampler
        self._steering = steering
        self._has_begun = False

    def __iter__(self) -> _CutShort:
        return self

    def __next__(self) -> Any:
        if self._has_begun and not self._steering.has_arrived:
            raise StopIteration
        self._has_begun = True
        return next(self._sampler)


class _Renumbered:
    """A sampler that sets its iterator's counts when first asked, which is after their reset."""

    def __init__(self, sampler: Iterator[Any], iterator: Any, plan: dict[str, Any]) -> None:
        self._sampler = sampler
        self._iterator = iterator
        self._plan = plan

    def __iter__(self) -> _Renumbered:
        return self

    def __next__(self) -> Any:
        iterator, self._iterator = self._iterator, None
        if iterator is not None:
            iterator._num_yielded = number = self._plan["batch"]
            if iterator._num_workers > 0:
                iterator._send_idx = iterator._rcvd_idx = number
                for _ in range(self._plan["worker"] % iterator._num_workers):
                    next(iterator._worker_queue_idx_cycle)
        return next(self._sampler)
