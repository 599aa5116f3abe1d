"""Sends `breakpoint()` and `pdb.set_trace()` to the client.

pdb needs a terminal, which a worker lacks, and a SIGINT handler, which a pool thread cannot set.
"""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg.imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_original_hook = sys.breakpointhook


def install() -> None:
    sys.breakpointhook = _breakpoint
    when_imported("pdb", _adapt_pdb)


def _breakpoint(*arguments: Any, **keywords: Any) -> Any:
    chosen = "" if sys.flags.ignore_environment else os.environ.get("PYTHONBREAKPOINT", "")
    if chosen not in ("", "pdb.set_trace", "dapdbg.breakpoint"):
        return _original_hook(*arguments, **keywords)
    return _runtime.stop_here(sys._getframe().f_back)


def _adapt_pdb(pdb: Any) -> None:
    def set_trace(*, header: str | None = None, **_options: object) -> None:
        if header is not None:
            _runtime.output("console", f"{header}\n", "")
        _runtime.stop_here(sys._getframe().f_back)

    pdb.set_trace = set_trace
