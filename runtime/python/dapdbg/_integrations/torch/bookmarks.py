"""While a job is recorded: keeps what each of a DataLoader's batches began with, for a replay."""

from __future__ import annotations

import sys
import weakref
from _thread import get_native_id
from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import members
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.torch import loaders
from dapdbg._integrations.torch.contents import Contents
from dapdbg._pipeline.positions import Position
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

FETCHER = "torch.utils.data._utils.fetch:_BaseDatasetFetcher"

#: When the training step fails, a worker has gone on by `prefetch_factor`, and a trainer may have
#: read ahead too.
_KEPT_BATCHES = 16

#: For each iterator with workers: what marks the consumer's own state, as it gets a batch.
_of_consumers = SideTable()


def adapt(integration: Integration) -> None:
    when, iterator = config.is_recording, "_MultiProcessingDataLoaderIter"
    integration.need(FETCHER, fields=("dataset", "collate_fn"))
    integration.patch(f"{FETCHER}.__init__", "self", when=when, after=_on_pass)
    integration.patch(f"{iterator}.__init__", when=when, before=_before_forks)
    integration.patch(f"{iterator}._next_data", "self", when=when, after=_on_delivered)
    integration.provide(registry.batch_starts, _mark_batches)
    integration.provide(registry.replay_data, _describe_indices)


def roots_of(fetcher: Any) -> list[members.Member]:
    return [("dataset", fetcher.dataset), ("collate_fn", fetcher.collate_fn)] if fetcher else []


def is_stream(fetcher: object) -> bool:
    """Also before it has its `dataset_iter`."""
    return type(fetcher).__name__ == "_IterableDatasetFetcher"


def maker_of_fetcher(frame: FrameType | None) -> FrameType | None:
    """From a frame in a fetcher's constructor: the worker's loop, or else the iterator's frame."""
    while frame is not None and frame.f_code.co_name != "create_fetcher":
        frame = frame.f_back
    return frame and frame.f_back


def _bookmarker(role: str, fetcher: Any, caller: FrameType | None, kept: int) -> Any:
    from dapdbg._pipeline.recorded import bookmarks

    if (facts := loaders.describe_pass(caller)) is None:
        return None
    weak = weakref.ref(fetcher)
    facts |= {"role": role, "is_stream": is_stream(fetcher)}
    return bookmarks.make(facts, lambda: roots_of(weak()), kept=kept)


def _mark_batches(fetcher: Any, caller: FrameType) -> object:
    return config.is_recording() and _bookmarker("batch", fetcher, caller, _KEPT_BATCHES)


def _on_pass(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    """A stream is read again from its start, where it may shuffle."""
    if is_stream(fetcher := arguments[0]):
        caller = maker_of_fetcher(sys._getframe().f_back)
        if (mark := _bookmarker("pass", fetcher, caller, 1)) is not None:
            mark(None, None)


def _before_forks(*_call: object) -> None:
    from dapdbg._pipeline.recorded import bookmarks

    bookmarks.prepare()


def _on_delivered(arguments: _runtime.Arguments, _keywords: object, _batch: object) -> None:
    if (mark := _of_consumers.get(arguments[0], False)) is False:
        from dapdbg._pipeline.recorded import bookmarks

        _of_consumers.set(arguments[0], mark := bookmarks.make({"role": "consumer"}))
    if mark is not None:
        mark(None, None)


def _describe_indices(thread: int, position: Position) -> tuple[object, object] | None:
    """A bookmark has them only if they are numbers, text, and tuples or lists of those."""
    batch = position.contents
    if thread != get_native_id() or not isinstance(batch, Contents) or batch.is_iterable:
        return None
    from dapdbg._pipeline.recorded import values

    return None, values.as_blobs(thread, {"indices": values.Encoder().encode(batch.indices)})
