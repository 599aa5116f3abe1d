"""The last batches that loaders have handed to this process, and which one a thread has in hand.

A trainer may read several batches ahead. So a batch is known by its tensors, if a frame still has
one of them, and only otherwise taken to be the thread's latest. Nothing here keeps a batch alive.
"""

from __future__ import annotations

from _collections import deque
from itertools import islice

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._pipeline.stage import Batch
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType
    from typing import Any
    from weakref import ref

#: Enough for a trainer that reads a whole step of accumulated gradients ahead.
_MOST_BATCHES = 64
_MOST_MEMBERS = 8
_DEEPEST = 2


class Delivery(Batch):
    """One batch, as its consumer got it."""

    #: The native id of the thread that got it.
    thread: int
    #: From `_runtime.marks_of`.
    marks: list[ref[Any]]

    def describe(self, position: Any) -> None:
        """Fills in the loader, the epoch and the batch's number."""
        raise NotImplementedError

    def is_from_same_epoch(self, other: Delivery) -> bool:
        raise NotImplementedError

    def is_current(self) -> bool:
        """False once its loader has come to the end of the epoch."""
        raise NotImplementedError


_recent: deque[Delivery] = deque(maxlen=_MOST_BATCHES)
registry.on_fork.add(_recent.clear)
#: `() -> list[Delivery]`: those that a loader has noted natively, and not yet given here.
backlogs = registry.Point()


def catch_up() -> None:
    """A delivery takes note of what is being skipped, so this comes before any change to that."""
    for backlog in backlogs.call():
        _recent.extend(backlog)


def recent() -> list[Delivery]:
    """Oldest first."""
    catch_up()
    return list(_recent)


def follow_copy(original: object, copy: object) -> None:
    """For a batch that a trainer has moved to a device, where it has other tensors."""
    if (owners := _owners(recent())) and (delivery := _holder_of([original], owners)) is not None:
        living = [mark for mark in delivery.marks if mark() is not None]
        delivery.marks = living + _runtime.marks_of(copy)


def in_hand(thread: int, stack: Sequence[FrameType]) -> Delivery | None:
    """`stack` is innermost first."""
    if not (batches := recent()):
        return None
    own = (each for each in reversed(batches) if each.thread == thread and each.is_current())
    latest, owners = next(own, None), _owners(batches)
    for frame in stack if owners else ():
        is_ours = frames.owner_of(frame) == "debugger"
        if not is_ours and (found := _holder_of([*frames.read_locals(frame).values()], owners)):
            is_older = latest is not None and found in batches[: batches.index(latest)]
            return found if not (latest and is_older) or _is_read_ahead(latest, found) else latest
    return latest


def _is_read_ahead(later: Delivery, held: Delivery) -> bool:
    """Otherwise the variable only keeps an old batch, as for a preview."""
    return later.is_from_same_epoch(held) and any(mark() is not None for mark in later.marks)


def _owners(batches: list[Delivery]) -> dict[int, tuple[int, Delivery]]:
    """By the id of each tensor that still lives: how recent its batch is, and that batch."""
    return {
        id(value): (order, delivery)
        for order, delivery in enumerate(batches)
        for mark in delivery.marks
        if (value := mark()) is not None
    }


def _holder_of(values: list[Any], owners: dict[int, tuple[int, Delivery]]) -> Delivery | None:
    """The nearest to the surface, and of those the latest."""
    for _ in range(_DEEPEST + 1):
        if found := [owners[id(value)] for value in values if id(value) in owners]:
            return max(found, key=lambda each: each[0])[1]
        values = [member for value in values for member in _members(value)]
    return None


def _members(value: Any) -> list[Any]:
    kind = type(value)
    if kind is list or kind is tuple:
        return [*value[:_MOST_MEMBERS]]
    if kind.__name__ in ("BatchEncoding", "BatchFeature"):
        value, kind = vars(value).get("data", {}), dict
    if not issubclass(kind, (dict, tuple)):
        return []
    members = dict.values(value) if issubclass(kind, dict) else tuple.__iter__(value)
    return [*islice(members, _MOST_MEMBERS)]
