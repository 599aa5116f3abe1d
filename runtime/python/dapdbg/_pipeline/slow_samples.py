"""The `slowSample` filter: a thread of ours stops a sample that is overdue, while it still runs."""

from __future__ import annotations

import _thread
import time
from types import FrameType

from dapdbg import _runtime
from dapdbg._base.frames import owner_of
from dapdbg._pipeline import failures, positions
from dapdbg._state import registry

_DEFAULT_MILLISECONDS = 1000.0
#: The watcher ends after this many looks that find no sample.
_IDLE_LOOKS = 20


class SlowSample(Exception):
    """Never raised."""


class _Run:
    def __init__(self, milliseconds: float) -> None:
        self.deadline = time.monotonic() + milliseconds / 1000
        self.complaint = f"the sample has run for more than {milliseconds:g} ms"
        self._stops = _runtime.stop_count()
        self.is_flagged = False

    def is_overdue(self) -> bool:
        """A sample is not blamed for time that it, or a thread that it waits for, was stopped."""
        return time.monotonic() > self.deadline and 0 <= self._stops == _runtime.stop_count()


_runs: dict[int, _Run] = {}
_lock = _thread.allocate_lock()
_is_watching = False


def begin(condition: str) -> None:
    global _is_watching
    milliseconds = _read_limit(condition)
    with _lock:
        _runs[_thread.get_native_id()] = _Run(milliseconds)
        if not _is_watching:
            interval = min(max(milliseconds / 4000, 0.002), 0.05)
            _runtime.start_thread(lambda: _watch(interval))
            _is_watching = True


def end() -> str:
    """The complaint, if the sample was slow and reached no line at which to stop."""
    thread = _thread.get_native_id()
    with _lock:
        run = _runs.pop(thread, None)
    if run is None:
        return ""
    if run.is_flagged:
        failures.incidents.pop(thread, None)
        return run.complaint if _runtime.cancel_stop_soon() else ""
    return run.complaint if run.is_overdue() else ""


def _read_limit(condition: str) -> float:
    try:
        if (limit := float(condition.strip().removesuffix("ms") or _DEFAULT_MILLISECONDS)) > 0:
            return limit
    except ValueError:
        pass
    text = f"Slow Samples takes a number of milliseconds, not `{condition}`. Using 1000.\n"
    _runtime.output("important", text, text)
    return _DEFAULT_MILLISECONDS


def _watch(interval: float) -> None:
    global _is_watching
    idle = 0
    while True:
        time.sleep(interval)
        with _lock:
            idle = 0 if _runs else idle + 1
            if idle == _IDLE_LOOKS:
                _is_watching = False
                return
            for thread, run in _runs.items():
                if not run.is_flagged and run.is_overdue():
                    _flag(thread, run)


def _flag(thread: int, run: _Run) -> None:
    frames = _runtime.frames(thread)
    summary = positions.locate(frames).summary()
    note = summary and f"({summary})"
    failures.incidents[thread] = failures.Incident(SlowSample(run.complaint), note)
    run.is_flagged = _runtime.stop_soon(thread, "slowSample", f"{run.complaint} {note}".strip())
    if not run.is_flagged:
        del failures.incidents[thread]
    elif own := frames[: positions.own_depth(frames)]:
        # It stops only at its next line, which a sample that hangs never reaches.
        frame = next((each for each in _inside_stage(own) if owner_of(each) == "user"), own[0])
        path, line = frame.f_code.co_filename, frame.f_lineno
        text = f"{positions.log_label()}{summary or 'A sample'} is slow, at {path}:{line}.\n"
        _runtime.output("console", text, "")


def _inside_stage(frames: list[FrameType]) -> list[FrameType]:
    """Without the loop that waits for the sample, which is not to blame for it."""
    position = positions.Position()
    return [each for each in positions.walk(frames, position) if position.boundary][::-1]


def _forget_parent() -> None:
    global _lock, _is_watching
    _lock, _is_watching = _thread.allocate_lock(), False
    _runs.clear()


registry.on_fork.add(_forget_parent)
