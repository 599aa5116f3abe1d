"""While a job is recorded: keeps what each of a DataLoader's batches began with, for a replay."""

from __future__ import annotations

import sys
import weakref
from _thread import get_native_id
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._integrations.torch import loaders
from dapdbg._integrations.torch.contents import Contents
from dapdbg._pipeline.positions import Position
from dapdbg._pipeline.recorded import bookmarks
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._base.members import Member

FETCHER = "torch.utils.data._utils.fetch:_BaseDatasetFetcher"

#: When the training step fails, a worker has gone on by `prefetch_factor`, and a trainer may have
#: read ahead too.
_KEPT_IN_WORKER = 16
_KEPT_IN_CONSUMER = 4
_MOST_INPUT_BYTES = 64 * 1024


def adapt(integration: Integration) -> None:
    when, iterator = config.is_recording, "_MultiProcessingDataLoaderIter"
    integration.need(FETCHER, fields=("dataset", "collate_fn"))
    integration.patch(f"{FETCHER}.__init__", "self", when=when, after=_on_pass)
    integration.patch(f"{iterator}.__init__", when=when, before=lambda *_: bookmarks.prepare())
    # The training step draws from the consumer's own generators.
    consumer = bookmarks.make({"role": "consumer"})
    integration.patch(f"{iterator}._next_data", when=when, after=consumer)
    integration.provide(registry.batch_starts, _mark_batches)
    integration.provide(registry.replay_data, _describe_indices)


def roots_of(fetcher: Any) -> list[Member]:
    return [("dataset", fetcher.dataset), ("collate_fn", fetcher.collate_fn)] if fetcher else []


def is_stream(fetcher: object) -> bool:
    """Also before it has its `dataset_iter`."""
    return type(fetcher).__name__ == "_IterableDatasetFetcher"


def maker_of_fetcher(frame: FrameType | None) -> FrameType | None:
    """From a frame in a fetcher's constructor: the worker's loop, or else the iterator's frame."""
    while frame is not None and frame.f_code.co_name != "create_fetcher":
        frame = frame.f_back
    return frame and frame.f_back


def _bookmarker(role: str, fetcher: Any, caller: FrameType | None) -> _runtime.Bookmarker | None:
    if (facts := loaders.describe_pass(caller)) is None:
        return None
    weak = weakref.ref(fetcher)
    facts |= {"role": role, "is_stream": is_stream(fetcher)}
    batches = _KEPT_IN_CONSUMER if facts["worker"] is None else _KEPT_IN_WORKER
    return bookmarks.make(
        facts,
        lambda: roots_of(weak()),
        kept=batches if role == "batch" else 1,
        most_input_bytes=_MOST_INPUT_BYTES,
    )


def _mark_batches(fetcher: Any, caller: FrameType) -> object:
    return config.is_recording() and _bookmarker("batch", fetcher, caller)


def _on_pass(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    """A stream is read again from its start, where it may shuffle."""
    if is_stream(fetcher := arguments[0]):
        caller = maker_of_fetcher(sys._getframe().f_back)
        if (mark := _bookmarker("pass", fetcher, caller)) is not None:
            mark()


def _describe_indices(thread: int, position: Position, room: int) -> object:
    """A bookmark has them only if they are numbers, text, and tuples or lists of those."""
    batch = position.contents
    if thread != get_native_id() or not isinstance(batch, Contents) or batch.is_iterable:
        return None
    from dapdbg._pipeline.recorded import values

    encoder = values.Encoder(room)
    return encoder.finish(indices=encoder.encode(batch.indices))
