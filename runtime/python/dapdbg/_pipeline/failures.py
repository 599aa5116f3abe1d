"""The `worker` filter: stops for an exception before a framework swallows it or ships it away.

By then nothing of the user's can handle it, and its traceback still holds every frame's locals.
"""

from __future__ import annotations

import _thread
import builtins

from dapdbg import _runtime
from dapdbg._pipeline import positions, reported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, TypeAlias

    from dapdbg._pipeline.boundary import Boundary

    Explainer: TypeAlias = Callable[[BaseException, positions.Position], str]

FILTER = "worker"


class Incident:
    """Why a thread is stopped at the edge of a stage."""

    def __init__(
        self, exception: BaseException, note: str = "", boundary: Boundary | None = None
    ) -> None:
        self.exception = exception
        #: What we can add to the exception's own message.
        self.note = note
        #: The call that the exception has reached, if it can be made again.
        self.boundary = boundary


#: By native thread id.
incidents: dict[int, Incident] = {}
#: Each says what it knows of an exception's cause, or "".
explainers: list[Explainer] = []


def report(
    exception: BaseException,
    caller: FrameType | None,
    boundary: Boundary | None = None,
    *,
    needs_user_code: bool = True,
) -> bool:
    """Stops, unless this is control flow or has been stopped for. Returns whether it stopped."""
    if not (isinstance(exception, Exception) and _runtime.filter_matches(FILTER, exception)):
        return False
    owners = (_runtime.owner_of(frame.f_code.co_filename) for frame in frames_of(exception))
    if reported.has(exception) or (needs_user_code and "user" not in owners):
        return False
    stop(FILTER, exception, caller, boundary)
    return True


def stop(
    filter_name: str,
    exception: BaseException,
    caller: FrameType | None,
    boundary: Boundary | None = None,
) -> None:
    """Stops with all that is known of where the exception was raised, and why."""
    from dapdbg._base.errors import summarize

    reported.add(exception)
    position = positions.locate(frames_of(exception) + positions.callers(caller))
    notes = [_try(explain, exception, position) for explain in explainers]
    stage = None if position.stage == "task" else position.stage  # The summary says so.
    where = ", ".join(filter(None, [stage, position.summary()]))
    note = " ".join(filter(None, [where and f"({where})", *notes]))
    thread = _thread.get_native_id()
    incidents[thread] = Incident(exception, note, boundary)
    try:
        text = "\n".join(filter(None, [summarize(exception), note]))
        _runtime.stop_on_exception(filter_name, exception, caller, text)
    finally:
        incidents.pop(thread, None)


def _try(explain: Explainer, exception: BaseException, position: positions.Position) -> str:
    """The data that an explainer looks at is broken, and must not cost the user the stop."""
    try:
        return explain(exception, position)
    except Exception:
        return ""


def _explain_group(exception: BaseException, _position: positions.Position) -> str:
    """A group's own message only counts its members."""
    from dapdbg._base.errors import summarize

    first: Any = exception
    while getattr(builtins, "BaseExceptionGroup", None) in type(first).__mro__:
        first = first.exceptions[0]
    if first is exception:
        return ""
    sites = positions.user_sites(next(iter(frames_of(first)), None), most=1)
    place = "".join(f", raised at {path}:{line}" for _, path, line in sites)
    return f"The first in it is {summarize(first)}{place}."


explainers.append(_explain_group)


def frames_of(exception: BaseException) -> list[FrameType]:
    """The frames that an exception has left, innermost first."""
    frames = []
    traceback = exception.__traceback__
    while traceback is not None:
        frames.append(traceback.tb_frame)
        traceback = traceback.tb_next
    return frames[::-1]
