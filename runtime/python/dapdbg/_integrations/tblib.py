"""tblib, with which Dask and others pickle tracebacks.

It rebuilds one by running a stub under each frame's file and line, which would hit breakpoints.
"""

from __future__ import annotations

from typing import Any

from dapdbg import _runtime


def adapt(module: Any) -> None:
    def unmute(*_call: object) -> None:
        _runtime.mute_thread(-1)

    kind = module.Traceback
    kind.as_traceback = kind.to_traceback = _runtime.Intercept(
        kind.as_traceback,
        before=lambda *_call: _runtime.mute_thread(1),
        after=unmute,
        failed=unmute,
    )
