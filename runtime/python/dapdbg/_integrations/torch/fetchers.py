"""Has a DataLoader's `fetch` run on a stand-in, while anybody is there to use that."""

from __future__ import annotations

import sys
from functools import partial

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._integrations.torch import datasets, loaders, recovery, skips
from dapdbg._integrations.torch.stand_in import WHOLE_BATCH, Record, StandIn, Wrapping, records
from dapdbg._pipeline import skipping
from dapdbg._state.integration import Integration

MODULE = "torch.utils.data._utils.fetch"


def adapt(integration: Integration) -> None:
    fields = ("dataset", "auto_collation", "collate_fn")
    integration.need(f"{MODULE}:_MapDatasetFetcher", fields=fields)
    integration.need(f"{MODULE}:_IterableDatasetFetcher", fields=("dataset_iter", "ended"))
    parameters = ("self", "possibly_batched_index")
    hooks = {"prepare": partial(_on_batch, integration), **WHOLE_BATCH.hooks()}
    # Only a count of items cannot be worked out later, so the rest waits for a client.
    integration.patch(f"{MODULE}:_IterableDatasetFetcher.fetch", *parameters, **hooks)
    integration.patch(f"{MODULE}:_MapDatasetFetcher.fetch", *parameters, when=_is_wanted, **hooks)


def _on_batch(
    integration: Integration, arguments: _runtime.Arguments, _keywords: object
) -> _runtime.Arguments | None:
    fetcher, indices = arguments
    if (record := records.get(fetcher)) is None:
        records.set(fetcher, record := Record())
    size = len(indices) if fetcher.auto_collation and hasattr(indices, "__len__") else 1
    record.before, record.taken = record.taken, record.taken + size
    if type(fetcher).__module__ != MODULE:
        return None
    # A map-style fetcher has this hook only while it is wanted.
    if (is_iterable := hasattr(fetcher, "dataset_iter")) and not _is_wanted():
        return None

    source = fetcher.dataset_iter if is_iterable else datasets.under_subsets(fetcher.dataset)
    caller = sys._getframe(1)
    is_in_worker = caller.f_code.co_name == "_worker_loop"
    wrapping = record.wrapping
    if wrapping is None or wrapping.made_for != (id(source), id(fetcher.collate_fn)):
        if not hasattr(type(source), "__next__" if is_iterable else "__getitem__"):
            return None
        wrapping = record.wrapping = Wrapping(
            integration, fetcher, source, is_in_worker, recovery.recover
        )
    if skipping.has_skips() and not is_iterable:
        indices = skips.without_skipped(loaders.key_of_loader(caller), fetcher, indices)
    wrapping.begin_batch(record.before, size, frames.local(caller, "idx") if is_in_worker else None)
    return StandIn(fetcher, source, wrapping), indices


def _is_wanted() -> bool:
    return _runtime.is_observed() or skipping.has_skips() or bool(skipping.failure_log())
