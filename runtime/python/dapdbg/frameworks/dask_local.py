"""Dask's own schedulers, `threads` and `processes`, which re-raise a task's failure elsewhere."""

from __future__ import annotations

import sys

from dapdbg import _runtime, pipeline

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
    return (*arguments[:-1], _runtime.Intercept(arguments[-1], before=_on_packing))


def _on_packing(arguments: Arguments, _keywords: object) -> None:
    pipeline.report_failure(arguments[0], sys._getframe().f_back)
