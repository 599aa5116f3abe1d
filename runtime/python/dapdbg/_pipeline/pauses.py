"""Holds a process back from ending others while they are at a stop."""

from __future__ import annotations

import time

from dapdbg import _runtime
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_POLL_SECONDS = 0.1
#: A child that has just gone on counts as stopped until the adapter's next config comes.
_LAG_SECONDS = 0.25
#: How long a child must run before it is terminated, so that it outlives a step.
_GRACE_SECONDS = 2.0


def wait_while(is_held: Callable[[], bool]) -> None:
    while is_held():
        time.sleep(_POLL_SECONDS)


def wait_for_child(popen: Any, name: str) -> None:
    """Returns once a `multiprocessing` child is not at a stop, nor about to be."""

    def is_held() -> bool:
        return popen.pid in config.stopped_pids()

    is_told = False
    while is_held():
        time.sleep(_LAG_SECONDS)
        if is_held() and not is_told:
            is_told = True
            tell(f"{name} (pid {popen.pid}) will be terminated by its parent once it goes on.")
        wait_while(is_held)
        if _runtime.has_client():  # The recorder takes no steps.
            popen.wait(_GRACE_SECONDS)


def tell(text: str, *, once: str = "") -> None:
    _runtime.output("console", f"dapdbg: {text}\n", once)
