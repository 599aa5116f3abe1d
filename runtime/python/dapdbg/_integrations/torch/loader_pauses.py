"""A DataLoader that waits for a worker: who it waits for, and not timing out on one at a stop."""

from __future__ import annotations

from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.side_table import SideTable
from dapdbg._state import config, needs, registry
from dapdbg._state.integration import Integration

_SHORTEST_WAIT = 0.2

#: For each iterator with a time-out, how long the job had been stopped when its read began.
_counted = SideTable()


def adapt(integration: Integration, kind: str = "_MultiProcessingDataLoaderIter") -> None:
    integration.need(kind, fields=("_timeout", "_rcvd_idx", "_task_info", "_workers"))
    waiting = needs.code_of(integration.need(f"{kind}._get_data", parameters=("self",)))
    assert waiting is not None
    site = frames.site_of(waiting)

    def describe_wait(stack: list[FrameType]) -> tuple[str, int] | None:
        frame = next((each for each in stack if frames.site_of(each.f_code) == site), None)
        return frame and _awaited_batch(frame)

    hooks: dict[str, Any] = {"before": _on_read, "repeat": _make_up_time}
    integration.patch(
        f"{kind}._try_get_data", "self", around=_runtime.unless_zero("_timeout"), **hooks
    )
    integration.provide(registry.waits, describe_wait)


def _on_read(arguments: _runtime.Arguments, _keywords: object) -> None:
    if arguments[0]._timeout > 0:
        _counted.set(arguments[0], config.seconds_stopped())


def _make_up_time(
    arguments: _runtime.Arguments, keywords: _runtime.Keywords, outcome: tuple[bool, object]
) -> _runtime.Arguments | None:
    """The time-out is one blocking read, so the time lost to stops is made up after it."""
    if outcome[0] or keywords or (counted := _counted.get(arguments[0])) is None:
        return None
    owed = config.seconds_stopped() - counted
    return (arguments[0], max(owed, _SHORTEST_WAIT)) if owed > 0 else None


def _awaited_batch(frame: FrameType) -> tuple[str, int] | None:
    iterator = frames.local(frame, "self")
    batch = getattr(iterator, "_rcvd_idx", None)
    if batch is None or (task := iterator._task_info.get(batch)) is None:
        return None
    return f"awaits batch {batch} from worker {task[0]}", iterator._workers[task[0]].pid
