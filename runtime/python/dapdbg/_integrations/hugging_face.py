"""`datasets.Dataset.map`, whose workers each run a whole shard as one task of a pool."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._pipeline import positions
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.positions import local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from dapdbg._runtime import Keywords

_ROW = Boundary("map function")


def adapt(module: Any) -> None:
    map_shard = module.Dataset._map_single
    (apply,) = (
        code
        for code in map_shard.__code__.co_consts
        if getattr(code, "co_name", "") == "apply_function"
    )
    positions.add_reader(apply, _read)
    module.Dataset._map_single = staticmethod(_runtime.Intercept(map_shard, before=_on_shard))


def _on_shard(_arguments: object, keywords: Keywords) -> None:
    """With no `num_proc`, a failure reaches the user's own call, so there is nothing to guard."""
    is_in_worker = sys._getframe(1).f_code.co_name == "_write_generator_to_queue"
    if is_in_worker and keywords and keywords.get("function") and _runtime.has_client():
        keywords["function"] = _ROW.wrap(keywords["function"])


def _read(frame: FrameType, position: positions.Position) -> None:
    position.stage, position.task = "map", None
    if type(local(frame, "function")) is _runtime.Intercept:
        position.boundary = _ROW
    rows, offset = local(frame, "indices"), local(frame, "offset")
    if isinstance(rows, int):
        position.sample = rows + offset
    else:
        position.task = f"rows {rows[0] + offset} to {rows[-1] + offset}"
