"""`datasets.Dataset.map`, whose workers each run a whole shard as one task of a pool."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import FrameType

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._integrations.hugging_face import rows
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_ROW = Boundary("map function")
_SHARD = "Dataset._map_single"


def adapt(integration: Integration) -> None:
    def guard_rows(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments | None:
        """With no `num_proc`, a failure reaches the user's own call, so none is hidden."""
        is_in_worker = sys._getframe(1).f_code.co_name == "_write_generator_to_queue"
        if not (is_in_worker and arguments[1] and _runtime.is_observed()):
            return None
        return arguments[0], integration.wrap(arguments[1], **_ROW.hooks()), *arguments[2:]

    apply = f"{_SHARD}.<locals>.apply_function"
    if integration.has(older := f"{apply}_on_filtered_inputs"):  # Before 3.3.
        apply = older
    integration.need("datasets.utils.py_utils:_write_generator_to_queue")
    integration.read(apply, _read, "function", "indices", "offset", "inputs")
    integration.patch(_SHARD, "shard", "function", prepare=guard_rows)
    integration.provide(registry.sources, _source_in_batch)
    integration.provide(registry.explanations, _explain_gap)


def _read(frame: FrameType, position: Position) -> None:
    position.stage, position.task = "map", None
    if type(local(frame, "function")) is _runtime.Intercept:
        position.boundary = _ROW
    numbers, offset = local(frame, "indices"), local(frame, "offset")
    if isinstance(numbers, int):
        position.sample, position.source = numbers + offset, f"row {numbers + offset}"
    else:
        position.task = f"rows {numbers[0] + offset} to {numbers[-1] + offset}"


def _depth_of_batch(stack: Sequence[FrameType]) -> int | None:
    for depth, frame in enumerate(stack):
        is_its_own = frame.f_globals.get("__name__") == "datasets.arrow_dataset"
        if is_its_own and frame.f_code.co_name.startswith("apply_function"):
            return depth if type(local(frame, "indices")) is list else None
    return None


def _number_of(frame: FrameType, place: int) -> int:
    return int(local(frame, "indices")[place] + local(frame, "offset"))


def _source_in_batch(_position: Position, stack: Sequence[FrameType]) -> str | None:
    if (depth := _depth_of_batch(stack)) is None:
        return None
    place = rows.in_hand(local(stack[depth], "inputs"), stack[:depth])
    return None if place is None else f"row {_number_of(stack[depth], place)}"


def _explain_gap(exception: BaseException, position: Position) -> str:
    """A tokenizer takes a whole column, and says only that something in it is not text."""
    depth = _depth_of_batch(stack := position._stack)
    if depth is None or not isinstance(exception, TypeError | ValueError | AttributeError):
        return ""
    if (gap := rows.only_gap(local(stack[depth], "inputs"))) is None:
        return ""
    return f"Only row {_number_of(stack[depth], gap[0])} has None, in {gap[1]!r}."
