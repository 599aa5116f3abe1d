"""Failures that look like control flow: an exit, or a `StopIteration`, where none belongs."""

from __future__ import annotations

import _ast

from dapdbg import _runtime
from dapdbg._base import frames, syntax
from dapdbg._pipeline import failures, positions, reported
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from dapdbg._pipeline.stage import Stage

#: How a program asks its runner for an exit, as with `raise typer.Exit(1)`.
_REQUESTS = {"Exit", "Abort"}
_MOST_CAUSES = 8


def is_failing(status: object) -> bool:
    return status is not None and not (isinstance(status, int) and status == 0)


def report_conversion(handled: BaseException, caller: FrameType) -> None:
    """For code that has caught an exception, and exits with a failing status for it.

    Where the user's own code does that, it is no stop for the client. It does end a recorded job.
    """
    exception = _users_failure(handled, caller)
    for_client = exception is not None
    if exception is None and config.is_recording() and _is_caught_by_user(handled, caller):
        exception = handled
    if exception is None or not _runtime.filter_matches("uncaught", exception):
        return
    if not _is_exit_caught(caller):
        failures.report_uncaught(exception, caller, for_client=for_client)


def report_in_worker(
    exception: BaseException, caller: FrameType | None, boundary: Stage | None = None
) -> None:
    """For a `SystemExit` or a `StopIteration` that will cost the job some of its work."""
    for_client = _is_wanted(exception)
    if not (for_client or config.is_recording()) or reported.has(exception):
        return
    # A forked worker inherits the handler that makes an exit of SIGTERM, which is how pools end.
    if isinstance(exception, SystemExit) and frames.is_from_signal_handler(exception):
        return
    if _has_users_frame(exception):
        failures.stop(failures.FILTER, exception, caller, boundary, for_client=for_client)


def _is_wanted(exception: BaseException) -> bool:
    """A filter passes over these types unless it lists them. Here they count like any other."""
    if (condition := config.filter_condition(failures.FILTER)) is None:
        return False
    terms = "".join(condition.split()).split(",")
    if any(f"!{kind.__name__}" in terms for kind in type(exception).__mro__):
        return False
    lists_types = any(term and not term.startswith("!") for term in terms)
    return not lists_types or _runtime.client_filter_matches(failures.FILTER, exception)


def _has_users_frame(exception: BaseException) -> bool:
    return "user" in map(frames.owner_of, failures.frames_of(exception))


def _is_caught_by_user(handled: BaseException, caller: FrameType) -> bool:
    catcher = handled.__traceback__.tb_frame if handled.__traceback__ else None
    return (
        catcher is not None and frames.owner_of(catcher) == "user" and catcher in _own_stack(caller)
    )


def _users_failure(handled: BaseException, caller: FrameType) -> BaseException | None:
    """The exception that left the user's code, under any that the library has wrapped it in."""
    stack = _own_stack(caller)
    exception: BaseException | None = handled
    for _ in range(_MOST_CAUSES):
        if exception is None or exception.__traceback__ is None:
            break
        catcher = exception.__traceback__.tb_frame
        # To argparse, an exception from a `type=` function only says that the argument is wrong.
        if frames.owner_of(catcher) == "user" or catcher.f_globals.get("__name__") == "argparse":
            break
        if exception is handled and catcher not in stack:
            break  # This process was forked in an `except` block.
        if _has_users_frame(exception):
            is_request = any(kind.__name__ in _REQUESTS for kind in type(exception).__mro__)
            return None if is_request else exception
        exception = exception.__cause__ or exception.__context__
    return None


def _own_stack(frame: FrameType) -> list[FrameType]:
    stack = frames.callers(frame)
    return stack[: positions.own_depth(stack)]


def _is_exit_caught(caller: FrameType) -> bool:
    """Whether the program goes on after an exit from here, as a test of its command does."""
    for frame in _own_stack(caller):
        if frame.f_code.co_name in ("_bootstrap", "_bootstrap_inner"):
            break  # The exit has ended a `Process` or a `Thread`.
        try:
            tree = syntax.parse(_runtime.read_file(frame.f_code.co_filename), "exec")
        except (OSError, SyntaxError):
            continue
        if any(_catches_exit(node, frame.f_lineno) for node in syntax.walk(tree)):
            return True
    return False


def _catches_exit(node: Any, line: int) -> bool:
    if not isinstance(node, _ast.Try | _ast.With):
        return False
    if not node.body[0].lineno <= line <= (node.body[-1].end_lineno or 0):
        return False
    if isinstance(node, _ast.With):  # `contextlib.suppress`, or `pytest.raises`.
        return any("SystemExit" in _words(item) for item in node.items)
    for handler in node.handlers:
        if handler.type is None or _words(handler.type) & {"SystemExit", "BaseException"}:
            return not _words(handler) & {"raise", "exit", "_exit"}
    return False


def _words(tree: Any) -> set[str]:
    return {
        "raise" if isinstance(node, _ast.Raise) else getattr(node, "id", getattr(node, "attr", ""))
        for node in syntax.walk(tree)
    }
