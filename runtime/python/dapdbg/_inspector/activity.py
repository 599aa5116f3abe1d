"""What each thread of this process is doing, for `dapdbg stacks` and `dapdbg top`.

The job's GIL is busy then, and each read of a file waits for it. So this imports little.
"""

from __future__ import annotations

import os

from dapdbg import _runtime
from dapdbg._inspector import threads
from dapdbg._pipeline import positions
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any


def activity(_thread: int) -> dict[str, Any]:
    """Each thread's name and what it waits for, and the sample that the process is on."""
    described: dict[str, Any] = {"threads": []}
    for thread, identifier in _runtime.threads():
        frames = own_frames(thread)
        entry = {"thread": thread, "name": threads.name_of(thread, identifier)}
        if wait := registry.waits.first(frames):
            entry["awaits"], entry["awaited_pid"] = wait
        if thread == os.getpid() and (summary := positions.locate(frames).summary()):
            described["doing"] = f"on {summary}"
        described["threads"].append(entry)
    return described


def own_frames(thread: int) -> list[FrameType]:
    frames = _runtime.frames(thread)
    return frames[: positions.own_depth(frames)]
