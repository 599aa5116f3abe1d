"""Commands that let the job run, stop it, or leave it."""

from __future__ import annotations

from ..debugger import Debugger
from ..session import positive_number


def continue_(debugger: Debugger, _: str) -> None:
    """Run until the next stop. Ctrl-C pauses.

    If other threads are waiting at a breakpoint, the next of them is shown at once.
    """
    debugger.run_until_stop(debugger.session.resume)


def step_over(debugger: Debugger, _: str) -> None:
    """Run this thread to its next line in this function."""
    _step(debugger, "next")


def step_in(debugger: Debugger, _: str) -> None:
    """Run this thread to its next line, entering calls."""
    _step(debugger, "stepIn")


def step_out(debugger: Debugger, _: str) -> None:
    """Run this thread until the function has returned."""
    _step(debugger, "stepOut")


def jump(debugger: Debugger, line: str) -> None:
    """Make another line of this function the next to run."""
    debugger.run_until_stop(lambda: debugger.session.jump(positive_number(line)))


def replay(debugger: Debugger, _: str) -> None:
    """Run this sample or task again, with any edits to its file."""
    debugger.run_until_stop(debugger.session.replay)


def pause(debugger: Debugger, _: str) -> None:
    """Stop every thread of the job."""
    debugger.run_until_stop(debugger.session.pause)


def detach(debugger: Debugger, _: str) -> None:
    """Let the job run on without the debugger."""
    debugger.leave(end_job=False)


def quit_(debugger: Debugger, _: str) -> None:
    """End a job that was started here; detach from any other."""
    debugger.leave(end_job=debugger.owns_job)


def _step(debugger: Debugger, command: str) -> None:
    debugger.run_until_stop(lambda: debugger.session.step(command))
