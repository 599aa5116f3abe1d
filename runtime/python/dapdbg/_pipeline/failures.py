"""The `worker` filter: stops for an exception before a framework swallows it or ships it away.

By then nothing of the user's can handle it, and its traceback still holds every frame's locals.
"""

from __future__ import annotations

import _thread
import builtins
import os

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._pipeline import history, positions, reported
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType
    from typing import Any, TypeAlias

    from dapdbg._pipeline.stage import Stage

    #: A call that has no frame any more, and what is left of its variables.
    PastCall: TypeAlias = tuple[frames.Site, dict[str, object]]

FILTER = "worker"
_MOST_NAMED = 32


class Incident:
    """Why a thread is stopped at the edge of a stage."""

    def __init__(
        self,
        exception: BaseException | None,
        note: str = "",
        boundary: Stage | None = None,
        calls: Sequence[PastCall] = (),
    ) -> None:
        self.exception = exception
        #: What we can add to the exception's own message.
        self.note = note
        #: The call that the exception has reached, if it can be made again.
        self.boundary = boundary
        #: Shown on top of the stack, innermost first.
        self.calls = calls


#: By native thread id.
incidents: dict[int, Incident] = {}


def report(
    exception: BaseException,
    caller: FrameType | None,
    boundary: Stage | None = None,
    *,
    needs_user_code: bool = True,
) -> bool:
    """Stops, unless this is control flow or has been stopped for. Returns whether it stopped."""
    if not (isinstance(exception, Exception) and _runtime.filter_matches(FILTER, exception)):
        return False
    owners = map(frames.owner_of, frames_of(exception))
    if reported.has(exception) or (needs_user_code and "user" not in owners):
        return False
    for_client = _runtime.client_filter_matches(FILTER, exception)
    stop(FILTER, exception, caller, boundary, for_client=for_client)
    return True


def report_uncaught(
    exception: BaseException, caller: FrameType | None, *, for_client: bool = True
) -> None:
    """For an exception that ends its thread. The client sees each exception once. The recorder
    hears of it here too, and so learns which of the failures that it has seen was fatal."""
    is_new = not reported.has(exception) or reported.is_unshown(exception)
    for_client = for_client and is_new and _runtime.client_filter_matches("uncaught", exception)
    if for_client or (config.is_recording() and not reported.was_uncaught(exception)):
        stop("uncaught", exception, caller, for_client=for_client, is_uncaught=True)


def stop(
    filter_name: str,
    exception: BaseException,
    caller: FrameType | None,
    boundary: Stage | None = None,
    calls: Sequence[PastCall] = (),
    *,
    for_client: bool = True,
    is_uncaught: bool = False,
) -> None:
    """Stops with all that is known of where the exception was raised, and why."""
    thread = _thread.get_native_id()
    position = positions.locate_with_batch(thread, frames_of(exception) + frames.callers(caller))
    notes = [_explain_group(exception), *registry.explanations.call(exception, position)]
    stage = None if position.stage == "task" else position.stage  # The summary says so.
    where = ", ".join(filter(None, [stage, position.summary()]))
    note = " ".join(filter(None, [where and f"({where})", *notes]))
    note = "\n".join(filter(None, [note, position.provenance() or _describe_batch(position)]))
    if filter_name == FILTER:
        registry.on_worker_failure.call(exception, position, note)
    for_recorder = ""
    if config.is_recording() and (is_uncaught or filter_name == FILTER):
        from dapdbg._pipeline import facts

        ends_process = is_uncaught and thread == os.getpid()
        for_recorder = facts.describe(exception, position, ends_process=ends_process)
    reported.add(exception, is_shown=for_client, is_uncaught=is_uncaught)
    incidents[thread] = Incident(exception, note, boundary, calls)
    had_client = _runtime.has_client()
    try:
        _runtime.stop_on_exception(
            filter_name,
            exception,
            caller,
            "\n".join(filter(None, [summarize(exception), note])),
            _advice(position, boundary, has_failed=not calls),
            reported.identity(exception),
            reported.identity_of_original(exception),
            for_client,
            for_recorder,
        )
        if _runtime.has_client() and not had_client:
            reported.add(exception)  # It was held for that client.
    finally:
        incidents.pop(thread, None)


def stop_after(
    calls: Sequence[PastCall], caller: FrameType | None, boundary: Stage | None = None
) -> None:
    """Stops because the program asks, at a line that has no frame any more."""
    thread = _thread.get_native_id()
    incidents[thread] = Incident(None, boundary=boundary, calls=calls)
    try:
        _runtime.stop_here(caller)
    finally:
        incidents.pop(thread, None)


def _describe_batch(position: positions.Position) -> str:
    """For a failure in the code that consumes a loader."""
    if not isinstance(position.contents, history.Delivery) or not position.samples:
        return ""
    sources = position.sources or [None] * len(position.samples)
    names = [source or repr(each) for each, source in zip(position.samples, sources, strict=True)]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"The batch in hand has {', '.join(names[:_MOST_NAMED])}{more}."


def _advice(position: positions.Position, boundary: Stage | None, *, has_failed: bool) -> str:
    """What the user can do from this stop."""
    can_replay = boundary is not None and not boundary.obstacle and position.stage != "generator"
    ways = []
    if can_replay and boundary:
        ways.append(f"Fix the code, save, and use Restart Frame to run the {boundary.name} again.")
    if can_replay and position.contents is not None:
        if (sample := position.item if position.sample is None else position.sample) is not None:
            if position.samples is None or len(position.samples) > 1:
                ways.append("`pipeline.leave_out()` makes the batch without this sample.")
            ways.append(f"`pipeline.skip()` leaves sample {sample!r:.80} out for good.")
        if position.item is None:
            ways.append("`pipeline.fetch_again()` fetches the whole batch again.")
    if isinstance(position.contents, history.Delivery) and position.samples:
        ways.append("`pipeline.fetch(N)` steps through one of `pipeline.samples`.")
    ways.append("Continue lets the exception go on." if has_failed else "Continue keeps `result`.")
    return " ".join(ways)


def _explain_group(exception: BaseException) -> str:
    """A group's own message only counts its members."""
    first: Any = exception
    while getattr(builtins, "BaseExceptionGroup", None) in type(first).__mro__:
        first = first.exceptions[0]
    if first is exception:
        return ""
    sites = positions.user_sites(next(iter(frames_of(first)), None), most=1)
    place = "".join(f", raised at {path}:{line}" for _, path, line in sites)
    return f"The first in it is {summarize(first)}{place}."


def frames_of(exception: BaseException) -> list[FrameType]:
    """The frames that an exception has left, innermost first."""
    found = []
    traceback = exception.__traceback__
    while traceback is not None:
        found.append(traceback.tb_frame)
        traceback = traceback.tb_next
    return found[::-1]
