"""tblib, with which Dask and others pickle tracebacks.

It rebuilds one by running a stub under each frame's file and line, which would hit breakpoints.
"""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    def mute(*_call: object) -> None:
        _runtime.mute_thread(1)

    def unmute(*_call: object) -> None:
        _runtime.mute_thread(-1)

    integration.patch("Traceback.as_traceback", before=mute, after=unmute, failed=unmute)
