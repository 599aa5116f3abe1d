"""Commands that set and change breakpoints."""

from __future__ import annotations

import os
import re

from dapdbg.client.breakpoints import Breakpoint, Location, parse_location
from dapdbg.client.session import CommandError

from ..debugger import Debugger


def set_breakpoint(debugger: Debugger, text: str) -> None:
    """Set a breakpoint, or list them.

    PLACE is FILE:LINE, a LINE of the selected frame's file, or a FUNCTION.
    It applies to every thread of every process in the job.
    """
    if text:
        location, condition = _parse(debugger, text)
        debugger.view.breakpoint(debugger.breakpoints.add(location, condition=condition))
        return
    for point in debugger.breakpoints:
        debugger.view.breakpoint(point)


def set_temporary_breakpoint(debugger: Debugger, text: str) -> None:
    """Set a breakpoint that is cleared at its first hit."""
    location, condition = _parse(debugger, text)
    point = debugger.breakpoints.add(location, condition=condition, temporary=True)
    debugger.view.breakpoint(point)


def set_logpoint(debugger: Debugger, text: str) -> None:
    """Print a message each time that a line runs, and do not stop.

    MESSAGE is as the inside of an f-string: `logpoint 42, loss {loss:.3f}`.
    It has a number, as a breakpoint does, for `condition`, `disable` and `clear`.
    """
    location, message = _parse(debugger, text)
    if not message:
        raise CommandError("a message is missing, as in `logpoint 42, loss {loss}`")
    debugger.view.breakpoint(debugger.breakpoints.add(location, message=message))


def clear(debugger: Debugger, numbers: str) -> None:
    """Clear these breakpoints, or all.

    Threads that wait their turn at one of them run on.
    """
    for point in _numbered(debugger, numbers) if numbers else debugger.breakpoints:
        debugger.breakpoints.remove(point)
        debugger.screen.line(f"Cleared breakpoint {point.number}")


def set_condition(debugger: Debugger, text: str) -> None:
    """Change or remove a breakpoint's condition."""
    number, _, condition = text.partition(" ")
    point = _numbered(debugger, number)[0]
    point.condition = condition.strip()
    _update(debugger, point)


def ignore(debugger: Debugger, text: str) -> None:
    """Pass a breakpoint's next COUNT hits, in any thread or worker.

    Only hits whose condition holds count. With no COUNT, the next hit stops.
    """
    number, count = [*text.split(maxsplit=1), "", ""][:2]
    point = _numbered(debugger, number)[0]
    if count and not (count.isdecimal() and int(count) < 2**63):
        raise CommandError(f"expected a number of hits, not {count!r}")
    if point.ignored:  # The adapter counts from nought again only after a change.
        point.ignored = 0
        debugger.breakpoints.send(point)
    point.ignored = int(count or 0)
    _update(debugger, point)


def set_commands(debugger: Debugger, number: str) -> None:
    """Give commands to run at each stop at a breakpoint, by default the last.

    The list ends with `end`, or with a command that lets the job run, such as `continue`.
    `silent` in it keeps the stop from being announced. An empty list removes the commands.
    """
    last = [str(point.number) for point in debugger.breakpoints][-1:]
    point = _numbered(debugger, number or "".join(last))[0]
    if point.message:
        raise CommandError(f"{point.number} is a logpoint, which does not stop")
    debugger.awaiting_commands = point


def disable(debugger: Debugger, numbers: str) -> None:
    """Turn breakpoints off."""
    for point in _numbered(debugger, numbers):
        point.enabled = False
        _update(debugger, point)


def enable(debugger: Debugger, numbers: str) -> None:
    """Turn breakpoints on again."""
    for point in _numbered(debugger, numbers):
        point.enabled = True
        _update(debugger, point)


def _parse(debugger: Debugger, text: str) -> tuple[Location, str]:
    """The place, and what follows its comma."""
    place, rest = _split(text)
    known_files = []
    if (selection := debugger.session.selection) and selection.frames:
        known_files = [frame.path for frame in (selection.frame, *selection.frames) if frame.path]
    elif debugger.script:
        known_files = [debugger.script]
    return parse_location(place, known_files), rest


def _split(text: str) -> tuple[str, str]:
    """A file's name may have commas of its own."""
    whole = re.fullmatch(r"((.+?):\d+)\s*(?:,(.*))?", text.strip())
    if whole and os.path.isfile(os.path.expanduser(whole[2])):
        return whole[1], (whole[3] or "").strip()
    place, _, condition = text.partition(",")
    return place.strip(), condition.strip()


def _numbered(debugger: Debugger, numbers: str) -> list[Breakpoint]:
    if not numbers:
        raise CommandError("which breakpoint? `break` lists their numbers")
    return [debugger.breakpoints.numbered(number) for number in dict.fromkeys(numbers.split())]


def _update(debugger: Debugger, point: Breakpoint) -> None:
    debugger.breakpoints.send(point)
    debugger.view.breakpoint(point)
