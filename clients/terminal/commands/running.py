"""Commands that let the job run, stop it, or leave it."""

from __future__ import annotations

import re

from dapdbg.client.session import CommandError, Selection, positive_number

from ..debugger import Debugger

#: This call, too, takes the thread away from its stop.
FETCH = re.compile(r"\s*(pipeline|__pipeline__)\.fetch\(")


def continue_(debugger: Debugger, _: str) -> None:
    """Run until the next stop. Ctrl-C pauses.

    If other threads are waiting at a breakpoint, the next of them is shown at once.
    """
    debugger.run_until_stop(debugger.session.resume)


def continue_all(debugger: Debugger, _: str) -> None:
    """Let every stopped thread go, with those that wait their turn."""
    debugger.run_until_stop(debugger.session.resume_all)


def step_over(debugger: Debugger, _: str) -> None:
    """Run this thread to its next line in this function."""
    _step(debugger, "next")


def step_in(debugger: Debugger, _: str) -> None:
    """Run this thread to its next line, entering calls."""
    _step(debugger, "stepIn")


def step_out(debugger: Debugger, _: str) -> None:
    """Run this thread until the function has returned."""
    _step(debugger, "stepOut")


def until(debugger: Debugger, line: str) -> None:
    """Run this thread to a later line, or to LINE or beyond, as out of a loop.

    It also stops when the function returns.
    """
    session = debugger.session
    start = session.selected()
    frame, height = start.frame, start.height
    if frame not in start.calls:
        raise CommandError("this frame is not running in this thread. `down` selects one that is")
    goal = positive_number(line) if line else frame.line + 1
    if goal <= frame.line:
        raise CommandError(f"line {goal} is not after the current line, {frame.line}")
    previous = frame.line

    def is_short_of_goal(now: Selection) -> bool:
        nonlocal previous
        if now.thread != start.thread or now.height != height:
            return now.thread == start.thread and now.height > height
        here = now.frame
        if (here.path, here.function) != (frame.path, frame.function) or here.line >= goal:
            return False
        # A step that returns into a library can end in that library's next call of this function.
        went_back, previous = here.line <= previous, here.line
        return not (went_back and session.has_returned_from(frame.function))

    debugger.run_until_stop(lambda: session.step("next"), steps_on=is_short_of_goal)


def jump(debugger: Debugger, line: str) -> None:
    """Make another line of this function the next to run."""
    debugger.run_until_stop(lambda: debugger.session.jump(positive_number(line)))


def replay(debugger: Debugger, _: str) -> None:
    """Run this sample or task again, with any edits to its file."""
    debugger.run_until_stop(debugger.session.replay)


def debug(debugger: Debugger, call: str) -> None:
    """Step into a call, such as `dataset[4711]`, and then come back to this stop."""
    source = call if FETCH.match(call) else f"%debug {call}"
    debugger.run_until_stop(lambda: debugger.session.leave_by(source))


def pause(debugger: Debugger, _: str) -> None:
    """Stop every thread of the job."""
    debugger.run_until_stop(debugger.session.pause)


def detach(debugger: Debugger, _: str) -> None:
    """Let the job run on without the debugger."""
    debugger.session.leave(end_job=False)


def quit_(debugger: Debugger, _: str) -> None:
    """End a job that was started here; detach from any other."""
    debugger.session.leave(end_job=debugger.owns_job)


def _step(debugger: Debugger, command: str) -> None:
    debugger.run_until_stop(lambda: debugger.session.step(command))
