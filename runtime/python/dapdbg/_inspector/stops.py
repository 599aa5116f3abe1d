"""The threads that are parked, and the stack of any thread."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base.errors import QueryError
from dapdbg._inspector import handles
from dapdbg._pipeline import failures, positions
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from dapdbg._pipeline.boundary import Boundary


class Entry:
    """One row of a stack: a frame at a line, or with no frame a heading or a line that has run."""

    __slots__ = ("frame", "label", "line", "site")

    def __init__(
        self,
        frame: FrameType | None,
        line: int | None = 0,
        label: str = "",
        site: positions.Site | None = None,
    ) -> None:
        self.frame = frame
        self.line = line or 0
        self.label = label
        self.site = site


class Stop:
    def __init__(
        self,
        frame: FrameType | None,
        exception: BaseException | None,
        returned: dict[str, object] | None,
        is_at_line: bool,
    ) -> None:
        self.frame = frame
        self.exception = exception
        #: What each function returned during the step that ended here.
        self.returned = returned or {}
        #: Whether the thread is about to run a line, as opposed to being in the middle of one.
        self.is_at_line = is_at_line
        self.incident: failures.Incident | None = None
        #: Raised in the thread when it goes on, to take it back to the start of a stage.
        self.replay: BaseException | None = None

    def stack(self) -> list[Entry]:
        raised = _traceback_of(self.exception)
        seen = {id(entry.frame) for entry in raised}
        live = []
        frame = self.frame
        while frame is not None:
            if id(frame) not in seen:
                live.append(Entry(frame, frame.f_lineno))
            frame = frame.f_back
        # The user's last frame goes on top. The exception's own traceback has the rest.
        top = next((at for at, entry in enumerate(raised) if _owner(entry) == "user"), 0)
        site = self.incident and self.incident.boundary and self.incident.boundary.site
        if site and not raised:
            return [Entry(None, site=site), *live]  # The stage has returned something bad.
        return raised[top:] + live

    def boundary_around(self, frame: FrameType | None, depth: int) -> Boundary | None:
        """The start of the stage that a row of the stack is part of."""
        if frame is not None and frame in positions.callers(self.frame):
            return positions.locate(positions.callers(frame.f_back)).boundary
        return self.incident.boundary if self.incident and (frame or depth == 0) else None


parked: dict[int, Stop] = {}


def enter(
    thread: int,
    frame: FrameType | None,
    exception: BaseException | None,
    returned: dict[str, object] | None,
    is_at_line: bool,
) -> None:
    """Called by a parked thread before its first question."""
    stop = parked[thread] = Stop(frame, exception, returned, is_at_line)
    if (incident := failures.incidents.pop(thread, None)) is not None:
        stop.incident, stop.exception = incident, incident.exception
    if remark := position_of(thread).remark:
        _runtime.output("important", f"{remark}\n", remark)


def leave(thread: int, *_scene: object) -> BaseException | None:
    stop = parked.pop(thread, None)
    handles.release(thread)
    handles.release(handles.NO_THREAD)
    return stop.replay if stop else None


def position_of(thread: int) -> positions.Position:
    return positions.locate([entry.frame for entry in _calls_of(thread) if entry.frame])


def stack_of(thread: int) -> list[Entry]:
    """Innermost first. A pipeline's worker also shows where the pipeline was built."""
    entries = _calls_of(thread)
    frames = [entry.frame for entry in entries if entry.frame]
    origin = positions.locate(frames).origin
    if origin is None:
        return entries
    heading, sites = origin
    own = len(entries) - len(frames) + positions.own_depth(frames)
    built = [Entry(None, label=heading), *(Entry(None, site=site) for site in sites)]
    inherited = entries[own:] and [Entry(None, label="Started from"), *entries[own:]]
    return entries[:own] + (built if sites else []) + inherited


def site_at(thread: int, depth: int) -> positions.Site | None:
    """The line that a row stands for, if it has no frame."""
    entries = stack_of(thread)
    return entries[depth].site if 0 <= depth < len(entries) else None


def _calls_of(thread: int) -> list[Entry]:
    """Without the debugger's own frames."""
    if (stop := parked.get(thread)) is not None:
        entries = stop.stack()
    else:
        entries = [Entry(frame, frame.f_lineno) for frame in _runtime.frames(thread)]
    return [entry for entry in entries if _owner(entry) != "debugger"]


def frame_at(thread: int, depth: int) -> FrameType:
    entries = stack_of(thread)
    frame = entries[depth].frame if 0 <= depth < len(entries) else None
    if frame is None:
        raise QueryError("that frame is gone: its thread has moved on")
    return frame


def _owner(entry: Entry) -> str:
    return "" if entry.frame is None else _runtime.owner_of(entry.frame.f_code.co_filename)


def _traceback_of(exception: BaseException | None) -> list[Entry]:
    entries = []
    traceback = None if exception is None else exception.__traceback__
    while traceback is not None:
        entries.append(Entry(traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    return entries[::-1]


def _release_running_threads() -> None:
    if not config.is_pausing():
        for thread in handles.owners() - parked.keys():
            handles.release(thread)


config.listeners.append(_release_running_threads)
