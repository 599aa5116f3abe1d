"""When one rank fails, Lightning kills the others. It waits first for those that are at a stop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dapdbg._pipeline import pauses
from dapdbg._state import config


def adapt(launcher: Any) -> None:
    pauses.wrap_method(launcher._ChildProcessObserver, "_terminate_all", _terminate_all)


def _terminate_all(terminate: Callable[[Any], None], observer: Any) -> None:
    if config.stopped_pids():
        pauses.tell(
            "a rank has failed. Lightning will end the others once none of them is stopped."
        )
        pauses.wait_while(lambda: bool(config.stopped_pids()))
    terminate(observer)
