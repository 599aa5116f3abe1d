"""Has a DataLoader's `fetch` run on a stand-in, while anybody is there to use that.

Most batches reuse the last one's, and run none of this. See intercepts/fetchers.hpp.
"""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._integrations.torch import datasets, loaders, recovery, skips
from dapdbg._integrations.torch.stand_in import WHOLE_BATCH, StandIn, Wrapping, records
from dapdbg._pipeline import profiling, skipping
from dapdbg._state import registry
from dapdbg._state.integration import Integration

MODULE = "torch.utils.data._utils.fetch"


def adapt(integration: Integration) -> None:
    fields = ("dataset", "auto_collation", "collate_fn", "drop_last")
    integration.need(f"{MODULE}:_MapDatasetFetcher", fields=fields)
    integration.need(f"{MODULE}:_IterableDatasetFetcher", fields=("dataset_iter", "ended"))
    parameters = ("self", "possibly_batched_index")
    around = _runtime.fetching(records.entries, _add_record, partial(_on_batch, integration))
    hooks = {"around": around, **WHOLE_BATCH.hooks()}
    # Only a count of items cannot be worked out later, so the rest waits for an observer.
    integration.patch(f"{MODULE}:_IterableDatasetFetcher.fetch", *parameters, **hooks)
    integration.patch(f"{MODULE}:_MapDatasetFetcher.fetch", *parameters, when=_is_wanted, **hooks)
    integration.follow_config(_runtime.unsettle_fetchers)


def _add_record(fetcher: Any) -> _runtime.FetcherRecord:
    record = _runtime.FetcherRecord(fetcher.auto_collation, hasattr(fetcher, "dataset_iter"))
    records.set(fetcher, record)
    return record


def _on_batch(
    integration: Integration, fetcher: Any, indices: Any, is_slow: bool
) -> tuple[StandIn, Any, int | None] | None:
    record: _runtime.FetcherRecord = records.get(fetcher)
    is_iterable = hasattr(fetcher, "dataset_iter")
    if type(fetcher).__module__ != MODULE or not _is_wanted():
        record.settle()
        return None

    source = fetcher.dataset_iter if is_iterable else datasets.under_subsets(fetcher.dataset)
    caller = sys._getframe(1)
    is_in_worker = caller.f_code.co_name == "_worker_loop"
    wrapping = record.wrapping
    if wrapping is None or wrapping.made_for != (id(source), id(fetcher.collate_fn)):
        if not hasattr(type(source), "__next__" if is_iterable else "__getitem__"):
            return None
        loader = loaders.record_of_fetching(caller)
        profiling.note_dataset(loaders.number_in_journal(loader), source)
        meter = partial(loaders.meter, loader)
        wrapping = record.wrapping = Wrapping(
            integration, fetcher, source, is_in_worker, recovery.recover, meter
        )
        record.meter = meter("batch")
        record.on_batch = registry.batch_starts.first(fetcher, caller)
    if skipping.has_skips() and not is_iterable:
        indices = skips.without_skipped(loaders.key_of_loader(caller), fetcher, indices)
    wrapping.begin_batch(record.before, is_slow)
    stand_in = StandIn(fetcher, source, wrapping)
    if wrapping.is_settled and (parts := stand_in.reusable_parts()):
        slot = frames.slots_of(caller.f_code)["idx"][0] if is_in_worker else 0
        record.settle(stand_in, *parts, caller.f_code if is_in_worker else None, slot)
    return stand_in, indices, frames.local(caller, "idx") if is_in_worker else None


def _is_wanted() -> bool:
    return _runtime.is_observed() or skipping.has_skips() or bool(skipping.failure_log())
