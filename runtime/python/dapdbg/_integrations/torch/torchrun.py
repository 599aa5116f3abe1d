"""When one rank fails, torchrun ends the others. It waits first for those that are at a stop."""

from __future__ import annotations

import os

from dapdbg import _runtime
from dapdbg._pipeline import pauses
from dapdbg._state import config
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    integration.need("PContext.pids")
    integration.patch("PContext.close", "self", before=_wait_for_stops)


def _wait_for_stops(arguments: _runtime.Arguments, keywords: _runtime.Keywords) -> None:
    def is_held() -> bool:
        stopped = config.stopped_pids()
        # A rank leads a process group, and its workers are signalled with it.
        return bool(stopped) and bool(
            {*stopped, *map(_group_of, stopped)} & {*arguments[0].pids().values()}
        )

    # With arguments, the launcher is passing on a signal, which a debugger should not hold up.
    if len(arguments) == 1 and not keywords and is_held():
        pauses.tell("a rank has failed. torchrun will end the others once none of them is stopped.")
        pauses.wait_while(is_held)


def _group_of(pid: int) -> int:
    try:
        return os.getpgid(pid)
    except OSError:
        return pid
