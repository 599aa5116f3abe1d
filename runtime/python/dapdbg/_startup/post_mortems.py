"""Has this process and its children leave post-mortems of workers' failures, for a notebook."""

from __future__ import annotations

import os

from dapdbg import _runtime
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._pipeline.positions import Position

_VARIABLE = "DAPDBG_POST_MORTEMS"


def leave_in(folder: str | None) -> None:
    """None ends it."""
    registry.on_worker_failure.remove(_save)
    if folder is None:
        os.environ.pop(_VARIABLE, None)
    else:
        os.environ[_VARIABLE] = folder
        registry.on_worker_failure.add(_save)
    _runtime.set_post_mortems(folder is not None)


def _save(exception: BaseException, position: Position, note: str) -> None:
    from dapdbg._inspector import post_mortems  # It imports much, and most workers never fail.

    if folder := os.getenv(_VARIABLE):
        post_mortems.save(folder, exception, position, note)
