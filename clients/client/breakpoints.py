"""The user's breakpoints, numbered as in pdb. DAP sets them a file at a time."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from .dap import Client, DapError, Json
from .session import CommandError


@dataclass(frozen=True)
class Location:
    """A line of a file, or, with no path, the entry to a function."""

    path: str = ""
    line: int = 0
    function: str = ""


@dataclass(eq=False)
class Breakpoint:
    number: int
    location: Location
    condition: str = ""
    #: A logpoint prints this, and does not stop.
    message: str = ""
    temporary: bool = False
    enabled: bool = True
    hits: int = 0
    #: How many hits to pass before the next stop. The adapter counts them, over the whole job.
    ignored: int = 0
    #: Lines that run at each stop here, as if typed.
    commands: list[str] = field(default_factory=list)
    #: The adapter's id, and its word on the breakpoint: it may move one or fail to verify it.
    id: int | None = None
    line: int = 0
    remark: str = ""

    def take_status(self, status: Json) -> None:
        self.id = status.get("id")
        self.line = status.get("line") or self.location.line
        # Before a command has started Python, every breakpoint is pending. That is no news.
        self.remark = "" if status.get("reason") == "pending" else status.get("message", "")


def parse_location(text: str, known_files: list[str]) -> Location:
    """From `FILE:LINE`, `LINE` or `FUNCTION`. A bare line is in the first of `known_files`."""
    name, colon, line = text.rpartition(":")
    if not line.isdecimal():
        if colon or not all(part.isidentifier() for part in text.split(".")):
            raise CommandError(f"{text!r} is not FILE:LINE, LINE or FUNCTION")
        if text.endswith(".py"):
            raise CommandError(f"which line? Say {text}:LINE")
        return Location(function=text)
    if not 0 < int(line) < 2**31:
        raise CommandError(f"there is no line {line}")
    if name:
        return Location(_find_file(name, known_files), int(line))
    if not known_files:
        raise CommandError(f"which file? Say FILE:{line}")
    return Location(known_files[0], int(line))


def _find_file(name: str, known_files: list[str]) -> str:
    path = os.path.expanduser(name)
    # An absolute path is taken on trust, since the job may be on another host.
    if os.path.isabs(path) or os.path.isfile(path):
        return os.path.abspath(path)
    for known in known_files:
        sibling = os.path.normpath(os.path.join(os.path.dirname(known), path))
        if known.endswith(os.sep + path):
            return known
        if os.path.isfile(sibling):
            return sibling
    raise CommandError(f"there is no file {name} in {os.getcwd()}")


class Breakpoints:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._numbers = itertools.count(1)
        self._all: list[Breakpoint] = []

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(self._all.copy())

    def numbered(self, text: str) -> Breakpoint:
        for point in self._all:
            if str(point.number) == text:
                return point
        raise CommandError(f"there is no breakpoint {text}")

    def with_ids(self, ids: list[int]) -> list[Breakpoint]:
        return [point for point in self._all if point.enabled and point.id in ids]

    def add(
        self, location: Location, *, condition: str = "", message: str = "", temporary: bool = False
    ) -> Breakpoint:
        point = Breakpoint(next(self._numbers), location, condition, message, temporary)
        self._all.append(point)
        try:
            self.send(point)
        except DapError:
            self._all.remove(point)
            raise
        return point

    def remove(self, point: Breakpoint) -> None:
        self._all.remove(point)
        self.send(point)

    def send(self, changed: Breakpoint) -> None:
        """Tells the adapter about a change, by sending the whole set that it belongs to."""
        path = changed.location.path
        points = [point for point in self._all if point.enabled and point.location.path == path]
        wanted = [_to_json(point) for point in points]
        if path:
            reply = self._client.request(
                "setBreakpoints", source={"path": path}, breakpoints=wanted
            )
        else:
            reply = self._client.request("setFunctionBreakpoints", breakpoints=wanted)
        for point, status in zip(points, reply["breakpoints"], strict=True):
            point.take_status(status)


def _to_json(point: Breakpoint) -> Json:
    location = point.location
    wanted: Json = {"line": location.line} if location.path else {"name": location.function}
    if point.condition:
        wanted["condition"] = point.condition
    if point.message:
        wanted["logMessage"] = point.message
    if point.ignored:
        wanted["hitCondition"] = f">{point.ignored}"
    return wanted
