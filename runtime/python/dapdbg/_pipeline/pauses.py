"""What a process knows of the job's stops, so that it can keep time-outs from counting them.

The adapter says which processes are stopped about a tenth of a second after each change.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from dapdbg import _runtime
from dapdbg._state import config

_POLL_SECONDS = 0.1
#: How long a child must run before it is terminated, so that it outlives a step.
_GRACE_SECONDS = 2.0

#: The seconds that earlier stops took, and when the present one began. One value, for any thread.
_account: tuple[float, float | None] = (0.0, None)


def seconds_stopped() -> float:
    """A clock that runs only while the job is stopped."""
    earlier, since = _account
    return earlier if since is None else earlier + time.monotonic() - since


def wait_while(is_held: Callable[[], bool]) -> None:
    while is_held():
        time.sleep(_POLL_SECONDS)


def wait_for_child(popen: Any, name: str) -> None:
    """Returns once a `multiprocessing` child is not at a stop, nor about to be."""

    def is_held() -> bool:
        return popen.pid in config.stopped_pids()

    if is_held():
        tell(f"{name} (pid {popen.pid}) will be terminated by its parent once it goes on.")
    while is_held():
        wait_while(is_held)
        popen.wait(_GRACE_SECONDS)


def tell(text: str, *, once: str = "") -> None:
    _runtime.output("console", f"dapdbg: {text}\n", once)


def on_change(listener: Callable[[], None]) -> None:
    """Calls it now, and after each change of the client's settings or of the stops."""
    config.listeners.append(listener)
    listener()


def wrap_method(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    """Routes calls through `wrapper(original, *arguments)`, and keeps it out of tracebacks.

    Unlike an `Intercept`'s hooks, the wrapper can repeat the call, and it can raise.
    """
    original = getattr(owner, name)

    @wraps(original)
    def method(*arguments: Any, **keywords: Any) -> Any:
        try:
            return wrapper(original, *arguments, **keywords)
        except BaseException as error:
            rest = error.__traceback__
            while rest and _runtime.owner_of(rest.tb_frame.f_code.co_filename) == "debugger":
                rest = rest.tb_next
            error.__traceback__ = rest
            raise

    setattr(owner, name, method)


def _keep_account() -> None:
    global _account
    _account = (seconds_stopped(), time.monotonic() if config.is_job_stopped() else None)


on_change(_keep_account)
