"""`jax.debug.breakpoint()`, whose own prompt ends a job that has no terminal."""

from __future__ import annotations

import sys
from typing import Any

from dapdbg import _runtime
from dapdbg._pipeline import failures
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    fields = ("filename", "lineno", "locals", "source", "offset")
    integration.need("jax._src.debugger.core:DebuggerFrame", fields=fields)
    integration.patch("run_debugger", "frames", instead=_stop)


def _stop(arguments: _runtime.Arguments, _keywords: object) -> object:
    """The frames were traced long ago. JAX gives their lines, with this run's values."""
    if not _runtime.has_client():
        return NotImplemented
    calls = [(_site_of(each), dict(each.locals)) for each in arguments[0]]
    failures.stop_after(calls, sys._getframe().f_back)
    return None


def _site_of(frame: Any) -> tuple[str, str, int]:
    heads = (line.strip() for line in frame.source if line.lstrip().startswith("def "))
    name = next(heads, "").removeprefix("def ").partition("(")[0]
    is_module = frame.offset is not None and frame.offset == frame.lineno - 1
    return "<module>" if is_module or not name else name, frame.filename, frame.lineno
