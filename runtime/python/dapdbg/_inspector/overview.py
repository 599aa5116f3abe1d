"""What a recording holds of every process, as protocol/recording/recording.hpp names it.

A job may have hundreds of processes, and each is asked at once. So this imports little.
"""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import json_text
from dapdbg._inspector import activity, threads
from dapdbg._pipeline import facts, history, inventory, names, positions
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_BATCHES = 8
_MOST_SAMPLES = 1024


def overview(_thread: int) -> dict[str, str]:
    process = {
        "rank": names.rank(),
        "threads": [_describe_thread(*each) for each in _runtime.threads()],
        "recent_batches": [_describe_batch(each) for each in history.recent()[-_MOST_BATCHES:]],
    }
    return {"json": json_text.dumps({"process": process, "inventory": inventory.of_process()})}


def _describe_thread(thread: int, identifier: int) -> dict[str, Any]:
    frames = activity.own_frames(thread)
    awaits, pid = registry.waits.first(frames) or ("", 0)
    return {
        "id": thread,
        "name": threads.name_of(thread, identifier),
        "pipeline": facts.pipeline_rows(positions.locate(frames)),
        "awaits": awaits,
        "awaited_pid": pid,
    }


def _describe_batch(batch: history.Delivery) -> dict[str, Any]:
    position = positions.Position()
    position.contents = batch
    batch.describe(position)
    return {
        "loader": position.loader,
        "epoch": position.epoch,
        "batch": position.batch,
        "worker": "" if position.worker is None else str(position.worker),
        "samples": [f"{each!r:.80}" for each in (position.samples or [])[:_MOST_SAMPLES]],
    }
