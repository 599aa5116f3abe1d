"""Which row of a batch is at fault, where that can be told without running anything again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import FrameType
from typing import Any

from dapdbg._base import frames


def columns_of(batch: Any) -> dict[str, list[Any]]:
    """Of a lazy batch, only those that the function has asked for."""
    held = getattr(batch, "data", batch) if isinstance(batch, Mapping) else {}
    return {name: column for name, column in held.items() if type(column) is list}


def in_hand(batch: Any, stack: Sequence[FrameType]) -> int | None:
    """The place of the only row whose own values the calls in `stack` hold, innermost first."""
    columns = columns_of(batch).values()
    owners: dict[int, set[int]] = {}
    for column in columns:
        for place, value in enumerate(column):
            # Python shares these among all who use them, so they may be any variable's.
            if not (value is None or (isinstance(value, int) and -6 < value < 257)):
                owners.setdefault(id(value), set()).add(place)
    last = max(map(len, columns), default=0) - 1
    for frame in stack:
        held = (owners.get(id(value), ()) for value in frames.read_locals(frame).values())
        places = {place for each in held if len(each) == 1 for place in each}
        # A loop that has ended leaves its last row behind, in the function that has the loop.
        if len(places) == 1 and (last not in places or _is_argument(frame, owners)):
            return places.pop()
        if len(places) > 1:
            break
    return None


def only_gap(batch: Any) -> tuple[int, str] | None:
    """The place and the column of the batch's only None."""
    columns = columns_of(batch).items()
    gaps = [
        (at, name) for name, column in columns for at, each in enumerate(column) if each is None
    ]
    return gaps[0] if len(gaps) == 1 else None


def _is_argument(frame: FrameType, owners: Mapping[int, object]) -> bool:
    parameters = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    return any(id(frames.local(frame, name)) in owners for name in parameters)
