"""Follows each record of a webdataset pipeline from stage to stage.

`to_tuple` drops a record's key and shard, and `shuffle` reorders what is left. So each stage's
output goes through a `Stream`, which keeps them beside the records.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from types import GeneratorType, MethodType
from typing import Any, NamedTuple, TypeAlias

from dapdbg._base.frames import local
from dapdbg._pipeline import skipping
from dapdbg._state.integration import Integration

#: The largest batch whose records can be named.
_MOST_RECENT = 8192
#: The stages that make each output from their latest input, and may pass over some.
ONE_BY_ONE = (
    *("_decode", "_map", "_map_dict", "_map_tuple", "_rename", "_select", "_to_tuple"),
    *("_associate", "_rename_keys", "_extract_keys"),
)


class Record(NamedTuple):
    shard: str
    key: str

    def __str__(self) -> str:
        return f"{self.shard}: key {self.key}"


#: What an item was made from: a record, a batch of them, or None where that cannot be told.
Origin: TypeAlias = "Record | list[Origin] | None"


class Stream:
    """A stage's output.

    A slot is a descriptor on the type, so an instance can have its own `__next__`, which adds no
    frame. That must not refer to the stream, or a shard would stay open until the next collection.
    """

    __slots__ = ("__next__", "trail")

    def __init__(self, integration: Integration, items: Iterator[Any], inputs: Trail | None):
        trail = self.trail = Trail(items, inputs)
        hooks = {"before": trail.on_wanted, "repeat": trail.on_made, "failed": trail.on_failure}
        take = integration.wrap(next, **hooks)
        setattr(self, "__next__", MethodType(take, items))  # noqa: B010

    def __iter__(self) -> Stream:
        return self


class Trail:
    """The origins of what a stage has put out."""

    def __init__(self, items: Any, inputs: Trail | None) -> None:
        #: That of the item which the next stage has in hand. None while it waits for one.
        self.in_hand: Origin = None
        #: Whether what the next stage makes of that item is to be left out.
        self.is_dropped = False
        #: The latest, in order. A stage that holds several takes them off as it is done with them.
        self.recent: deque[Origin] = deque(maxlen=_MOST_RECENT)
        self.count = 0
        self.has_ended = False
        self.tally = skipping.Tally()
        #: By `id`, for the items that are in the next stage's shuffle buffer.
        self._buffered: dict[int, Origin] | None = None

        self._inputs = inputs
        frame = items.gi_frame if type(items) is GeneratorType else None
        is_known = frame is not None and frame.f_globals.get("__name__") == "webdataset.filters"
        self._stage = frame.f_code.co_name if frame and is_known else ""
        self._batch_size: int = local(frame, "batchsize") if frame else 0
        if inputs is not None and self._stage == "_shuffle":
            inputs._buffered = {}

    def on_wanted(self, _arguments: object, _keywords: object) -> None:
        self.in_hand, self.is_dropped = None, False

    def on_failure(self, _arguments: object, _keywords: object, error: BaseException) -> None:
        self.has_ended = isinstance(error, StopIteration)

    def on_made(self, arguments: Any, _keywords: object, item: object) -> Any:
        """Returns the arguments, to take another item in its place."""
        origin = self._origin_of(item)
        if type(origin) is Record and skipping.has_skips() and skipping.is_skipped(str(origin)):
            return arguments
        if self._inputs is not None and self._inputs.is_dropped:
            return arguments
        self.in_hand = origin
        self.recent.append(origin)
        self.count += 1
        self.tally.samples = self.count
        if self._buffered is not None:
            # Two records may have made the same object, such as a small number.
            self._buffered[id(item)] = None if id(item) in self._buffered else origin
        return None

    def _origin_of(self, item: Any) -> Origin:
        inputs = self._inputs
        if inputs is not None and inputs._buffered is not None:
            found = inputs._buffered.pop(id(item), None)
        elif inputs is not None and self._stage == "_batched":
            size = min(self._batch_size, len(inputs.recent))
            found = [inputs.recent.popleft() for _ in range(size)]
        elif inputs is not None and self._stage == "_unbatched":
            found = (
                inputs.in_hand.pop(0) if type(inputs.in_hand) is list and inputs.in_hand else None
            )
        elif inputs is not None and (self._stage in ONE_BY_ONE or inputs.count == self.count + 1):
            found = inputs.in_hand
        else:
            found = None  # A stage of the user's that does not make one item for each.
        if type(item) is dict and type(item.get("__key__")) is type(item.get("__url__")) is str:
            return Record(item["__url__"], item["__key__"])
        return found
