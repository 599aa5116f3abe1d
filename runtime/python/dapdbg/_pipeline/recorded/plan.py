"""What `dapdbg replay` wants made again. clients/replay/plan.py writes it, and describes it."""

from __future__ import annotations

import os
from functools import cache

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@cache
def _read() -> dict[str, Any] | None:
    if not (path := os.environ.get("DAPDBG_REPLAY")):
        return None
    import json

    try:
        return dict(json.loads(_runtime.read_file(path)))
    except FileNotFoundError:
        return None  # The debugger has gone, and has left the job to run on.


def of_kind(kind: str) -> dict[str, Any] | None:
    """`kind` is "batch" or "call"."""
    plan = _read()
    return plan if plan is not None and plan["kind"] == kind else None
