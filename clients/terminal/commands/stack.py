"""Commands that show threads, frames and source, and move between them."""

from __future__ import annotations

from dapdbg.client.dap import DapError
from dapdbg.client.screen import Style, one_line
from dapdbg.client.session import CommandError, Frame, positive_number

from ..debugger import Debugger
from ..functions import function_of

_LINES_AROUND = 5


def list_source(debugger: Debugger, text: str) -> None:
    """Show source lines: around the current one, then the next.

    `list .` goes back to the current line. A LAST below FIRST is a count.
    """
    selection = debugger.session.selected()
    frame = selection.frame
    lines = debugger.selected_source()

    if "," in text:
        first, last = map(positive_number, text.split(",", 1))
        last += first if last < first else 0
    else:
        centre = frame.line if text in ("", ".") else positive_number(text)
        goes_on = not text and selection.listed_to
        first = selection.listed_to + 1 if goes_on else max(centre - _LINES_AROUND, 1)
        last = first + 2 * _LINES_AROUND
    selection.listed_to = min(last, len(lines))

    _show_lines(debugger, lines, range(first, selection.listed_to + 1))
    if last > len(lines):
        debugger.screen.line(Style.DIM("[EOF]"))


def list_function(debugger: Debugger, _: str) -> None:
    """Show the source of the selected frame's function."""
    lines = debugger.selected_source()
    _show_lines(debugger, lines, function_of(debugger.session.selected().frame, lines).lines)


def where(debugger: Debugger, _: str) -> None:
    """Show this thread's stack, innermost frame last."""
    selection = debugger.session.selected()
    for frame in _oldest_first(selection.frames):
        debugger.view.frame(frame, selected=frame is selection.frame)


def up(debugger: Debugger, count: str) -> None:
    """Select the caller's frame."""
    selection = debugger.session.selected()
    _move(debugger, range(selection.depth + 1, len(selection.frames)), count, "oldest")


def down(debugger: Debugger, count: str) -> None:
    """Select the callee's frame."""
    _move(debugger, range(debugger.session.selected().depth - 1, -1, -1), count, "newest")


def list_threads(debugger: Debugger, _: str) -> None:
    """List the threads of every process."""
    selection = debugger.session.selection
    for thread, name in debugger.session.threads().items():
        mark = "*" if selection and selection.thread == thread else " "
        debugger.screen.line(f"{mark} {thread:3} ", Style.GREEN(one_line(name)))


def switch_thread(debugger: Debugger, text: str) -> None:
    """Select another thread."""
    thread = positive_number(text)
    name = debugger.session.threads().get(thread)
    if name is None:
        raise CommandError(f"there is no thread {thread}. `threads` lists them")
    debugger.session.select(thread)
    debugger.screen.line(f"Thread {thread} [", Style.GREEN(one_line(name)), "]")
    debugger.view.frame(debugger.session.selected().frame)


def all_stacks(debugger: Debugger, _: str) -> None:
    """Show every thread's stack, with equal stacks grouped."""
    groups: dict[tuple[tuple[str, int, str], ...], tuple[list[str], list[Frame]]] = {}
    for thread, name in debugger.session.threads().items():
        try:
            frames = debugger.session.stack(thread)
        except DapError as error:
            frames = [Frame.label(str(error))]
        shape = tuple((frame.path, frame.line, frame.function) for frame in frames)
        groups.setdefault(shape, ([], frames))[0].append(f"Thread {thread} [{one_line(name)}]")

    for threads, frames in groups.values():
        debugger.screen.line(Style.GREEN(", ".join(threads)))
        for frame in _oldest_first(frames):
            debugger.view.frame_heading(frame)


def _oldest_first(frames: list[Frame]) -> list[Frame]:
    """Turns a stack over, and leaves each label above the frames that it heads."""
    sections: list[list[Frame]] = [[]]
    for frame in frames:
        if frame.is_label:
            sections.append([frame])
        else:
            sections[-1].insert(0 if len(sections) == 1 else 1, frame)
    if sections[0] and len(sections) > 1:
        sections[0].insert(0, Frame.label("In this thread"))
    return [frame for section in reversed(sections) for frame in section]


def _show_lines(debugger: Debugger, lines: list[str], numbers: range) -> None:
    frame = debugger.session.selected().frame
    marked = {point.line for point in debugger.breakpoints if point.location.path == frame.path}
    debugger.view.listing(lines, numbers, frame.line, marked)


def _move(debugger: Debugger, depths: range, count: str, end: str) -> None:
    selection = debugger.session.selected()
    reachable = [depth for depth in depths if not selection.frames[depth].is_label]
    if not reachable:
        raise CommandError(f"this is the {end} frame")
    selection.depth = reachable[: positive_number(count or "1")][-1]
    selection.listed_to = 0
    debugger.view.frame(selection.frame)
