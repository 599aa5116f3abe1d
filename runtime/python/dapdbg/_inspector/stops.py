"""The threads that are parked, and the stack of any thread."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import QueryError
from dapdbg._inspector import handles, rows
from dapdbg._inspector.rows import Entry
from dapdbg._pipeline import failures, positions
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from dapdbg._pipeline.stage import Stage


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
        #: Called in the thread as it leaves, after which it parks here again.
        self.detour: Callable[[], None] | None = None

    def calls(self) -> list[Entry]:
        """Innermost first: those that have returned or raised, and then the live ones."""
        past = self.incident.calls if self.incident else ()
        raised = rows.of_traceback(self.exception)
        seen = {id(entry.frame) for entry in raised}
        return [
            *(Entry(None, site=site, variables=variables) for site, variables in past),
            *raised,
            *(
                Entry(each, each.f_lineno)
                for each in frames.callers(self.frame)
                if id(each) not in seen
            ),
        ]

    def stages_around(self, entries: list[Entry]) -> list[Stage | None]:
        """For each row of the stack, the stage that restarting it would run again."""
        position = positions.Position()
        live = frames.callers(self.frame)
        stages: dict[int, Stage | None] = dict.fromkeys(map(id, live))
        stages |= {id(frame): position.boundary for frame in positions.walk(live, position)}
        failed = self.incident.boundary if self.incident else None
        return [
            stages.get(id(entry.frame), failed if entry.frame or entry.variables else None)
            for entry in entries
        ]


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


def leave(thread: int, *_scene: object) -> object:
    stop = parked.pop(thread, None)
    handles.release(thread)
    handles.release(handles.NO_THREAD)
    return stop and (stop.detour or stop.replay)


def position_of(thread: int) -> positions.Position:
    stack = [entry.frame for entry in _calls_of(thread) if entry.frame]
    return positions.locate_with_batch(thread, stack)


def stack_of(thread: int) -> list[Entry]:
    """What the client sees."""
    return rows.arrange([entry for entry in _calls_of(thread) if entry.owner != "debugger"])


def entry_at(thread: int, depth: int) -> Entry:
    entries = stack_of(thread)
    if not (0 <= depth < len(entries) and (entries[depth].frame or entries[depth].site)):
        raise QueryError("that frame is gone: its thread has moved on")
    return entries[depth]


def frame_at(thread: int, depth: int) -> FrameType:
    if (frame := entry_at(thread, depth).frame) is None:
        raise QueryError("that call has returned")
    return frame


def _calls_of(thread: int) -> list[Entry]:
    if (stop := parked.get(thread)) is not None:
        return stop.calls()
    return [Entry(frame, frame.f_lineno) for frame in _runtime.frames(thread)]


def _release_running_threads() -> None:
    if not config.is_pausing():
        for thread in handles.owners() - parked.keys():
            handles.release(thread)


registry.on_config.add(_release_running_threads)
