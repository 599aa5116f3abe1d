"""The requests behind an editor's buttons for a DataLoader's batch. docs/editors.md has them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dapdbg import render
from dapdbg._base.errors import QueryError
from dapdbg._inspector import replay, stops
from dapdbg._inspector.extensions import Call
from dapdbg._pipeline.datasets import is_same_index
from dapdbg._pipeline.stage import Batch, Replay


def describe_batch(call: Call) -> dict[str, Any]:
    samples, current = _samples(call.thread)
    likeliest = samples[current or 0] if samples else None
    return {
        "samples": [each.text for each in render.describe_all(samples)],
        "current": current,
        "canLeaveOut": bool(samples) and _can(call.thread, lambda it: it.leave_out(likeliest)),
        "canFetchAgain": _can(call.thread, lambda it: it.fetch_again()),
    }


def leave_out(call: Call) -> dict[str, Any]:
    samples, current = _samples(call.thread)
    place = call.arguments.get("place", current)
    if type(place) is not int or not 0 <= place < len(samples):
        raise QueryError(f"`place` must be the position of one of the {len(samples)} samples")
    replay.on_continue(call.thread, lambda batch: batch.leave_out(samples[place]))
    return {}


def fetch_again(call: Call) -> dict[str, Any]:
    replay.on_continue(call.thread, lambda batch: batch.fetch_again())
    return {}


def _samples(thread: int) -> tuple[list[Any], int | None]:
    """The batch's samples, and where among them the one in hand is."""
    position = stops.position_of(thread)
    in_hand = position.item if position.sample is None else position.sample
    samples = list(position.samples or ())
    if in_hand is None:
        return samples, None
    for place, sample in enumerate(samples):
        if is_same_index(sample, in_hand):
            return samples, place
    return [in_hand], 0


def _can(thread: int, plan: Callable[[Batch], Replay]) -> bool:
    try:
        replay.plan_for_batch(thread, plan)
    except QueryError:
        return False
    return True
