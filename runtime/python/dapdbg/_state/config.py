"""The client's settings, as the adapter last sent them."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Config

#: None until this process has joined a session.
current: Config | None = None
#: The filters on a stage's results that are on, each with its condition. A change replaces it.
checks: dict[str, str] = {}

#: The seconds that earlier stops took, and when the present one began. One value, for any thread.
_stopped_time: tuple[float, float | None] = (0.0, None)


def update(new: Config) -> None:
    global current, checks, _stopped_time
    current = new
    _stopped_time = (seconds_stopped(), time.monotonic() if is_job_stopped() else None)
    names = ("nonFinite", "shapeChange", "slowSample")
    wanted = {name: text for name in names if (text := filter_condition(name)) is not None}
    if wanted != checks:
        checks = wanted


def seconds_stopped() -> float:
    """A clock that runs only while the job is stopped, which a process learns 0.1 s late."""
    earlier, since = _stopped_time
    return earlier if since is None else earlier + time.monotonic() - since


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


def is_recording() -> bool:
    return current is not None and current["recording"]


def is_profiling() -> bool:
    return current is not None and current["profiling"]


def is_pausing() -> bool:
    return current is not None and current["pausing"]


def is_job_stopped() -> bool:
    """Whether the client is holding any thread of any process."""
    return current is not None and (current["pausing"] or bool(current["stopped"]))


def stopped_pids() -> set[int]:
    """The processes of this host that have a thread at a stop."""
    stopped = current["stopped"] if current else ()
    return {each["pid"] for each in stopped if each["host"] == os.uname().nodename}
