"""The ways in which a DataLoader loses a batch with no error that says why."""

from __future__ import annotations

import os
import sys
from itertools import pairwise
from typing import Any

from dapdbg import _runtime
from dapdbg._base.members import Trail
from dapdbg._integrations.stdlib import queues
from dapdbg._integrations.torch import datasets
from dapdbg._pipeline import exits, positions
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_UTILS = "torch.utils.data._utils"


def adapt(integration: Integration) -> None:
    worker_loop = f"{_UTILS}.worker:_worker_loop"
    integration.need(worker_loop, variables=("idx",))
    integration.patch(worker_loop, failed=_on_worker_failure)
    integration.patch(
        f"{_UTILS}.fetch:_MapDatasetFetcher.fetch",
        *("self", "possibly_batched_index"),
        when=_runtime.is_observed,
        failed=_on_batch_failure,
    )
    integration.provide(queues.senders, _locate_item)
    integration.provide(registry.explanations, _explain)


def _on_worker_failure(_arguments: object, _keywords: object, error: BaseException) -> None:
    if isinstance(error, SystemExit):
        exits.report_in_worker(error, sys._getframe().f_back)


def _on_batch_failure(_arguments: object, _keywords: object, error: BaseException) -> None:
    """Only an iterable dataset may end the epoch."""
    if isinstance(error, StopIteration):
        exits.report_in_worker(error, sys._getframe().f_back)


def _explain(exception: BaseException, position: positions.Position) -> str:
    if isinstance(exception, StopIteration) and position.stage in ("fetch", "collate"):
        return "The loop over the DataLoader takes this for the end of the epoch."
    if position.stage != "send":
        return ""
    if position.sample is None:
        return f"It is batch {position.batch}."
    return f"It is batch {position.batch}. The sample is right if `collate_fn` keeps the order."


def _locate_item(item: Any, trail: Trail | None, position: positions.Position) -> None:
    """The feeder knows a batch by its number alone. The worker's main thread knows the rest."""
    worker = sys.modules[f"{_UTILS}.worker"].get_worker_info()
    if worker is None or type(item) is not tuple or len(item) != 2 or type(item[0]) is not int:
        return  # Some other queue's.
    number = item[0]
    main = positions.locate(_runtime.frames(os.getpid()))
    position.stage, position.batch = "send", number
    position.worker, position.seed = worker.id, worker.seed
    position.loader, position.epoch, position.origin = main.loader, main.epoch, main.origin
    indices = list(_runtime.indices_of_batch(number))
    if trail is not None and (place := _place_in_batch(trail.links(), len(indices))) is not None:
        position.dataset, position.sample = datasets.resolve(worker.dataset, indices[place])


def _place_in_batch(links: list[Trail], size: int) -> int | None:
    """The way leads from the queue's item, through a sequence with one entry for each sample."""
    if size == 1:
        return 0
    for holder, member in pairwise(links[1:]):
        entries = holder.value
        # A tuple of unlike things is the fields of a batch, such as `(images, labels)`.
        is_row = type(entries) is list or (type(entries) is tuple and _are_alike(entries))
        if is_row and len(entries) == size:
            return int(member.step.strip("[]"))
    return None


def _are_alike(entries: tuple[object, ...]) -> bool:
    return len(set(map(type, entries))) == 1
