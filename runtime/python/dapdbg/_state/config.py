"""The client's settings, as the adapter last sent them."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager
    from typing import Any

    from dapdbg._runtime import Config

#: Each is called after the client's settings change, on any thread.
listeners: list[Callable[[], None]] = []
#: Each is entered around what the user evaluates in one thread.
evaluation_guards: list[Callable[[], AbstractContextManager[None]]] = []

#: None until this process has joined a session.
current: Config | None = None


def option(name: str, default: str = "") -> str:
    for each in current["options"] if current else ():
        if each["name"] == name:
            return each["value"]
    return default


def filter_condition(name: str) -> str | None:
    """The condition of an exception filter, which may be empty, or None if the filter is off."""
    for each in current["filters"] if current else ():
        if each["name"] == name:
            return each["condition"]
    return None


def breakpoints() -> list[dict[str, Any]]:
    return current["breakpoints"] if current else []


def is_pausing() -> bool:
    return current is not None and current["pausing"]


def is_job_stopped() -> bool:
    """Whether the client is holding any thread of any process."""
    return current is not None and (current["pausing"] or bool(current["stopped"]))


def stopped_pids() -> set[int]:
    """The processes of this host that have a thread at a stop."""
    stopped = current["stopped"] if current else ()
    return {each["pid"] for each in stopped if each["host"] == os.uname().nodename}
