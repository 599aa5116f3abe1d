"""`datasets.IterableDataset`: the shard and the row that a `map` or a `filter` is working on.

A stream's rows carry no number, and it shuffles whole tables at once. So the latest that were read
are kept, and a row is found among them by its values when somebody asks.
"""

from __future__ import annotations

import inspect
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._base.side_table import SideTable
from dapdbg._base.stand_in import StandIn
from dapdbg._integrations.hugging_face import rows
from dapdbg._pipeline.boundary import InProcess
from dapdbg._pipeline.callbacks import name_of
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_APPLY = "MappedExamplesIterable._iter.<locals>.apply_function"
_FUNCTION = InProcess("map function")
_MOST_BYTES = 64 << 20
#: What a row of a generator is taken to cost, beside its text.
_ROW_BYTES = 1000
#: The steps that pass each row on before they take the next.
_IN_STEP = ("Mapped", "Filtered", "Formatted", "SelectColumns", "Skip", "Take", "Step")

#: For each step that maps, the row that it was last given.
_inputs = SideTable()


class _Recent:
    """The latest tables, or rows of a generator, each with its shard and its first row's number."""

    def __init__(self) -> None:
        self._parts: deque[tuple[str, int, Any, int]] = deque()
        self._bytes = 0

    def add(self, shard: str, first: int, part: Any, size: int) -> None:
        self._parts.append((shard, first, part, size))
        self._bytes += size
        while self._bytes > _MOST_BYTES and len(self._parts) > 1:
            self._bytes -= self._parts.popleft()[3]

    def find(self, row: Mapping[str, object]) -> str | None:
        """None unless exactly one row has those values."""
        values = _plain_values(row)
        found = {
            f"{shard}: row {first + place}"
            for shard, first, part, _ in tuple(self._parts)
            for place in _places_of(values, part)
        }
        return found.pop() if len(found) == 1 else None


_recent = _Recent()


def _warn_of_old_version(*_call: object) -> None:
    text = "dapdbg names a stream's shard and row, and replays its `map`, from datasets 3.3 on.\n"
    _runtime.warn(text, text)


def adapt(integration: Integration) -> None:
    if tuple(map(int, sys.modules["datasets"].__version__.split(".")[:2])) < (3, 3):
        integration.patch("IterableDataset.__iter__", before=_warn_of_old_version)
        return

    def watch_reading(path: str, field: str) -> None:
        def watch(_arguments: object, keywords: _runtime.Keywords, parts: Any) -> object:
            shard = _name_shard(keywords or {})
            return shard and map(integration.wrap(tuple, after=_Shard(shard).on_read), parts)

        def prepare(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments:
            read = integration.wrap(getattr(arguments[0], field), convert=watch)
            return StandIn(arguments[0], **{field: read}), *arguments[1:]

        integration.need(path.partition(".")[0], fields=(field,))
        integration.patch(path, "self", prepare=prepare, when=_runtime.is_observed)

    def guard(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments | None:
        def keep_input(_arguments: object, _keywords: object) -> None:
            _inputs.set(step, dict(local(sys._getframe(1), "inputs")))

        step = arguments[0]
        if inspect.iscoroutinefunction(step.function):
            return None
        function = integration.wrap(step.function, before=keep_input, **_FUNCTION.hooks())
        return StandIn(step, function=function, step=step), *arguments[1:]

    watch_reading("ExamplesIterable.__iter__", "generate_examples_fn")
    watch_reading("ArrowExamplesIterable.__iter__", "generate_tables_fn")
    watch_reading("ArrowExamplesIterable._iter_arrow", "generate_tables_fn")
    integration.need("MappedExamplesIterable", fields=("function", "batched", "ex_iterable"))
    integration.patch(
        "MappedExamplesIterable._iter", "self", prepare=guard, when=_runtime.is_observed
    )
    integration.read(_APPLY, _read, "self", "inputs", "indices")
    integration.provide(registry.sources, _source)


class _Shard:
    def __init__(self, name: str) -> None:
        self._name, self._rows = name, 0

    def on_read(self, _arguments: object, _keywords: object, read: tuple[object, Any]) -> None:
        if isinstance(part := read[1], Mapping):
            values = _plain_values(part)
            size = _ROW_BYTES + sum(len(each) for each in values.values() if type(each) is str)
            _recent.add(self._name, self._rows, values, size)
            self._rows += 1
        elif hasattr(part, "num_rows"):
            _recent.add(self._name, self._rows, part, part.get_total_buffer_size())
            self._rows += part.num_rows


def _name_shard(keywords: dict[str, Any]) -> str | None:
    """Each list among a reader's arguments is cut down to one shard's member."""
    for name in sorted(keywords, key=lambda each: "original" not in each):
        value = keywords[name]
        while type(value) in (list, tuple) and len(value) == 1 and value is not value[0]:
            value = value[0]
        if value is not keywords[name] and isinstance(value, str | int):
            return value if isinstance(value, str) else f"shard {value}"
    return None


def _plain_values(row: Mapping[str, object]) -> dict[str, Any]:
    """A NaN equals nothing, and a float may have been cast."""
    return {name: value for name, value in row.items() if type(value) in (str, int, bool)}


def _places_of(values: dict[str, Any], part: Any) -> list[int]:
    if type(part) is dict:
        shared = values.keys() & part.keys()
        return [0] if shared and all(values[name] == part[name] for name in shared) else []
    places: Any = None
    for name in values.keys() & set(part.column_names):
        column = part[name] if places is None else part[name].take(places)
        pairs = zip(places or range(len(column)), column.to_pylist(), strict=True)
        if not (places := [place for place, value in pairs if value == values[name]]):
            break
    return places or []


def _read(frame: FrameType, position: Position) -> None:
    step = local(frame, "self")
    position.stage, position.transform = "map", name_of(step.function)
    if type(step) is StandIn:
        position.boundary = _FUNCTION
    if position.item is None and not step.batched:
        position.item = local(frame, "indices")


def _source(_position: Position, stack: Sequence[FrameType]) -> str | None:
    depth = next((at for at, each in enumerate(stack) if _is_applying(each)), None)
    if depth is None or type(step := local(stack[depth], "self")) is not StandIn:
        return None
    row = _inputs.get(step.step)
    if step.batched:
        place = rows.in_hand(row, stack[:depth])
        row = None if place is None else {name: column[place] for name, column in row.items()}
    # An earlier map may have changed the values, so it is that one's input that is looked for.
    is_in_step = not step.batched
    for earlier in _steps_before(step):
        kind = type(earlier).__name__
        is_in_step &= kind.startswith(_IN_STEP) and not getattr(earlier, "batched", False)
        if kind == "MappedExamplesIterable":
            row = _inputs.get(earlier) if is_in_step else None
            if row is None:
                return None
    return row and _recent.find(row)


def _is_applying(frame: FrameType) -> bool:
    is_ours = frame.f_globals.get("__name__") == "datasets.iterable_dataset"
    return is_ours and frame.f_code.co_name == "apply_function"


def _steps_before(step: Any) -> Iterator[Any]:
    for earlier in getattr(step, "ex_iterables", None) or [getattr(step, "ex_iterable", None)]:
        if earlier is not None:
            yield earlier
            yield from _steps_before(earlier)
