"""In a replay: makes the recorded batch with its random numbers, and stops where it failed."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any

from dapdbg import _runtime
from dapdbg._integrations.torch import bookmarks, datasets, loaders
from dapdbg._pipeline import names, pauses, provenance, random_state
from dapdbg._pipeline.datasets import Level, as_index
from dapdbg._pipeline.recorded import target, values
from dapdbg._state import registry
from dapdbg._state.integration import Integration

#: From the start of the recorded pass until the end of the recorded batch.
_batch: _Batch | None = None


def adapt(integration: Integration, plan: dict[str, Any]) -> None:
    def on_pass(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
        global _batch
        facts = loaders.describe_pass(bookmarks.maker_of_fetcher(sys._getframe().f_back))
        if facts is not None and _is_recorded_pass(facts, plan):
            _batch = _Batch(integration, plan, arguments[0])

    def watch(stage: Any, call: Callable[..., Any]) -> object:
        return _batch and _batch.watch(stage, call)

    integration.patch(f"{bookmarks.FETCHER}.__init__", "self", after=on_pass)
    integration.provide(registry.stage_watchers, watch)


def _is_recorded_pass(facts: dict[str, Any], plan: dict[str, Any]) -> bool:
    worker = sys.modules["torch.utils.data"].get_worker_info()
    return (
        (facts["key"], facts["epoch"]) == (plan["key"], plan["epoch"])
        and (names.rank() is None or plan["rank"] in (None, names.rank()))
        and (worker is None or worker.id == plan["worker"] % worker.num_workers)
    )


class _Batch:
    def __init__(self, integration: Integration, plan: dict[str, Any], fetcher: Any) -> None:
        self._integration = integration
        self._plan = plan
        self._fetcher = fetcher
        self._roots = bookmarks.roots_of(fetcher)
        #: The indices of each batch that is still to be made, the recorded one first. The others
        #: are dropped: a stream's earlier ones, or those since the random state was saved.
        self._to_make: list[Any] = []
        self._is_under_way = False
        #: How many of a stream's items come before the one that failed, in its batch.
        self._items_before = 0
        #: The index that the dataset gets for the sample, and how often the batch has it.
        self._index: Any = None
        self._copies = 1
        self._target: target.Target | None = None
        self._is_in_target = False

        target.restore(plan["pass"], self._roots)
        # Installed last, so that the other hooks see each batch that is read on the way.
        self._hooks = integration.wrap(
            type(fetcher).fetch,
            prepare=self._plan_batches,
            before=self._begin,
            repeat=self._read_on,
            after=self._end,
            failed=self._end,
        )
        _runtime.install(self._hooks)

    def _plan_batches(self, arguments: _runtime.Arguments, _keywords: object) -> Any:
        if arguments[0] is not self._fetcher:
            return None
        indices, is_batched = arguments[1], self._fetcher.auto_collation
        if self._plan["is_stream"]:
            earlier = [indices] * self._find_item(len(indices) if is_batched else 1)
        else:
            self._find_sample(indices if is_batched else [indices])
            earlier = values.Decoder(self._plan).decode(self._plan["earlier"], [indices])
        self._to_make = [indices, *reversed(earlier)]
        return self._fetcher, self._to_make.pop()

    def _begin(self, arguments: _runtime.Arguments, _keywords: object) -> None:
        if arguments[0] is not self._fetcher:
            return
        if len(self._to_make) == len(self._plan["earlier"]):
            target.restore(self._plan["generators"], self._roots)
        self._is_under_way = not self._to_make

    def _find_item(self, batch_size: int) -> int:
        """Returns how many of the stream's batches come before."""
        plan = self._plan
        item = plan["count"] * batch_size if plan["item"] is None else plan["item"]
        if item >= batch_size:
            pauses.tell(f"reading forward to item {item:,}.")
        batches, self._items_before = divmod(item, batch_size)
        return int(batches)

    def _find_sample(self, indices: Any) -> None:
        """Where the recording names none of them, as after a kill, it takes the first."""
        plan, dataset = self._plan, self._fetcher.dataset
        indices = [_plain(each) for each in indices]
        chains = [[repr(it.index) for it in provenance.follow(Level(dataset, i))] for i in indices]
        tests: list[Callable[[list[str]], bool]] = [
            lambda chain: chain[0] == plan["sampler_index"],
            lambda chain: chain[-1] == plan["sample"],
            lambda chain: plan["sample"] in chain,
        ]
        place = next((at for test in tests for at, it in enumerate(chains) if test(it)), 0)
        self._check_sample(provenance.follow(Level(dataset, indices[place])))
        self._copies = chains.count(chains[place])
        self._index = indices[place]
        while type(dataset) is datasets.Subset:
            dataset, self._index = dataset.dataset, _plain(dataset.indices[self._index])

    def _check_sample(self, chain: list[Level]) -> None:
        """A file is compared by its name alone, since the data may be in another folder now."""
        sample, source = self._plan["sample"], self._plan["source"]
        if sample is None or self._plan["stage"] == "step":
            return
        found = provenance.source_of(chain[-1])
        if sample not in [repr(_plain(each.index)) for each in chain]:
            what = f"sample {chain[-1].index!r}, and not {sample}"
        elif source and found and os.path.basename(found) != os.path.basename(source):
            what = f"{found}, and not {source}"
        else:
            return
        pauses.tell(
            f"the recorded index now gives {what}. The dataset is split or ordered in another "
            "way, perhaps by a shuffle that has no seed."
        )

    def _read_on(self, arguments: _runtime.Arguments, _keywords: object, _batch: object) -> object:
        if arguments[0] is not self._fetcher or not self._to_make:
            return None
        return self._fetcher, self._to_make.pop()

    def _end(self, arguments: _runtime.Arguments, _keywords: object, outcome: object) -> None:
        global _batch
        if arguments[0] is not self._fetcher:
            return
        if self._target is None and self._plan["stage"] != "step":
            has_failed = isinstance(outcome, Exception) and not isinstance(outcome, StopIteration)
            how = "failed" if has_failed else "ended"
            pauses.tell(f"the dataset has {how} before {self._plan['title']}.")
        self._is_under_way, self._fetcher, self._roots, _batch = False, None, [], None
        _runtime.uninstall(self._hooks)

    def watch(self, stage: Any, call: Callable[..., Any]) -> object:
        """Returns what the stage's boundary is to call in the place of `call`."""
        if stage.name != self._plan["stage"]:
            return None

        def before(arguments: _runtime.Arguments, _keywords: object) -> None:
            self._is_in_target = self._is_under_way and self._is_meant(stage, arguments)
            if self._is_in_target:
                if self._target is None:
                    target.arrive(self._plan)
                    self._target = target.Target(self._plan, self._roots, stage, stage.site)
                self._target.begin(stage.inputs(arguments), sys._getframe().f_back)
                stage.random = random_state.capture()

        def after(arguments: _runtime.Arguments, _keywords: object, result: object) -> None:
            if not (self._is_in_target and self._target):
                return
            if stage.name == "sample" and self._copies > 1:
                self._copies, self._target = self._copies - 1, None
                pauses.tell("that went through, but the batch has this sample once more.")
            else:
                self._target.succeed(stage.inputs(arguments), result, sys._getframe().f_back)

        def failed(_arguments: object, _keywords: object, error: BaseException) -> None:
            if self._is_in_target and self._target:
                self._target.fail(error)

        return self._integration.wrap(call, before=before, after=after, failed=failed)

    def _is_meant(self, stage: Any, arguments: _runtime.Arguments) -> bool:
        if stage.name == "collate":
            return True
        if self._plan["is_stream"]:
            self._items_before -= 1
            return self._items_before == -1
        if type(arguments[0]) is MethodType:  # `__getitems__` makes all of the batch's samples.
            self._copies = 1
            return True
        return repr(_plain(arguments[1])) == repr(self._index)


def _plain(index: Any) -> Any:
    return index if (number := as_index(index)) is None else number
