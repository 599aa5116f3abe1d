"""Commands that set and change breakpoints."""

from __future__ import annotations

import os
import re

from ..breakpoints import Breakpoint, parse_location
from ..debugger import Debugger
from ..session import CommandError


def set_breakpoint(debugger: Debugger, text: str) -> None:
    """Set a breakpoint, or list them.

    PLACE is FILE:LINE, a LINE of the selected frame's file, or a FUNCTION.
    It applies to every thread of every process in the job.
    """
    if text:
        debugger.view.breakpoint(add(debugger, text))
        return
    for point in debugger.breakpoints:
        debugger.view.breakpoint(point)


def set_temporary_breakpoint(debugger: Debugger, text: str) -> None:
    """Set a breakpoint that is cleared at its first hit."""
    debugger.view.breakpoint(add(debugger, text, temporary=True))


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


def add(debugger: Debugger, text: str, *, temporary: bool = False) -> Breakpoint:
    place, condition = _split(text)
    known_files = []
    if (selection := debugger.session.selection) and selection.frames:
        known_files = [frame.path for frame in (selection.frame, *selection.frames) if frame.path]
    elif debugger.script:
        known_files = [debugger.script]
    return debugger.breakpoints.add(parse_location(place, known_files), condition, temporary)


def _split(text: str) -> tuple[str, str]:
    """The place and the condition. A file's name may have commas of its own."""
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
