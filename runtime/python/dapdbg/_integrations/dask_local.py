"""Dask's own schedulers, `threads` and `processes`, which re-raise a task's failure elsewhere."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._pipeline import positions, reported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments


def adapt(local: Any) -> None:
    local.execute_task = _runtime.Intercept(local.execute_task, prepare=_watch_packing)


def _watch_packing(arguments: Arguments, _keywords: object) -> Arguments | None:
    """The last argument is what packs an exception for its journey."""
    if not _runtime.has_client():
        return None
    packer = arguments[-1]

    def on_packing(given: Arguments, _keywords: object) -> None:
        positions.report_failure(given[0], sys._getframe().f_back)
        if packer.__module__ == "dask.multiprocessing":
            reported.pack(given[0])

    return (*arguments[:-1], _runtime.Intercept(packer, before=on_packing))
