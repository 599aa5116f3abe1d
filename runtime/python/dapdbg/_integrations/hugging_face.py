"""`datasets.Dataset.map`, whose workers each run a whole shard as one task of a pool."""

from __future__ import annotations

import sys
from types import FrameType

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.positions import Position
from dapdbg._state.integration import Integration

_ROW = Boundary("map function")
_SHARD = "Dataset._map_single"


def adapt(integration: Integration) -> None:
    def guard_rows(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments | None:
        """With no `num_proc`, a failure reaches the user's own call, so none is hidden."""
        is_in_worker = sys._getframe(1).f_code.co_name == "_write_generator_to_queue"
        if not (is_in_worker and arguments[1] and _runtime.has_client()):
            return None
        return arguments[0], integration.wrap(arguments[1], **_ROW.hooks()), *arguments[2:]

    apply = f"{_SHARD}.<locals>.apply_function"
    if integration.has(older := f"{apply}_on_filtered_inputs"):  # Before 3.3.
        apply = older
    integration.need("datasets.utils.py_utils:_write_generator_to_queue")
    integration.read(apply, _read, "function", "indices", "offset")
    integration.patch(_SHARD, "shard", "function", prepare=guard_rows)


def _read(frame: FrameType, position: Position) -> None:
    position.stage, position.task = "map", None
    if type(local(frame, "function")) is _runtime.Intercept:
        position.boundary = _ROW
    rows, offset = local(frame, "indices"), local(frame, "offset")
    if isinstance(rows, int):
        position.sample = rows + offset
    else:
        position.task = f"rows {rows[0] + offset} to {rows[-1] + offset}"
