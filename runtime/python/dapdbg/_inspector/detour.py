"""Steps through a call that the user asks for at a stop, and then comes back to that stop.

An evaluation cannot stop, since its thread is parked already. So the thread leaves its stop, makes
the call as the program would, and parks again where it was. stops/park.cpp does that part.
"""

from __future__ import annotations

import _thread
import sys

from dapdbg import _runtime, render
from dapdbg._base import frames
from dapdbg._base.errors import QueryError, summarize
from dapdbg._inspector import stops
from dapdbg._pipeline import failures, positions, random_state
from dapdbg._pipeline.boundary import Boundary
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from dapdbg._pipeline.datasets import Level


class _Call(Boundary):
    needs_user_code = False


def begin(
    thread: int,
    what: str,
    function: Callable[..., Any],
    *arguments: Any,
    level: Level | None = None,
) -> str:
    """`level` is the sample that the call makes, if it makes one."""
    stop = stops.parked.get(thread)
    if stop is None or thread != _thread.get_native_id():
        raise QueryError("only a thread that is stopped at a line or a failure can make the call")
    stop.detour = lambda: _run(stop, what, function, arguments, level)
    _runtime.end_stop()
    return f"Stepping into {what}. Continue comes back to this stop."


def _run(
    stop: stops.Stop,
    what: str,
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    level: Level | None,
) -> None:
    boundary = _Call("call" if level is None else "sample")
    guarded = _runtime.Intercept(function, registry.report_fault, **boundary.hooks())
    random = random_state.capture()
    try:
        _runtime.step_into_next_call()
        result = sys.call_tracing(guarded, arguments)
        if _runtime.cancel_stop_soon() and level is not None:
            _show_result(level, result)  # None of the code was the user's.
        outcome = f"gave {render.describe(result).text}"
    except (Exception, SystemExit) as error:
        _runtime.cancel_stop_soon()
        outcome = f"raised {summarize(error)}"
    finally:
        random_state.restore(random)  # The job goes on with the numbers that it would have had.
        if stop.incident is not None:
            failures.incidents[_thread.get_native_id()] = stop.incident
    _runtime.output("console", f"{what} {outcome}\n", "")


def _show_result(level: Level, result: object) -> None:
    code = getattr(getattr(type(level.dataset), "__getitem__", None), "__code__", None)
    site = frames.site_of(code) if code else ("__getitem__", "<native code>", 0)
    variables = {"result": result, "dataset": level.dataset, "index": level.index}
    failures.stop_after([(site, variables)], sys._getframe(1))


def _read(frame: FrameType, position: positions.Position) -> None:
    """Whatever stage the thread was in, it is now in this call."""
    position.boundary = frames.local(frame, "boundary")
    if (level := frames.local(frame, "level")) is not None:
        position.stage, position.contents, position.item = "fetch", None, None
        position.dataset, position.sample = level.dataset, level.index


registry.readers[frames.site_of(_run.__code__)] = _read
