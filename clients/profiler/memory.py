"""Whether a process's memory grows, and why."""

from __future__ import annotations

import itertools
from typing import Literal

from .model import Memory

_MOST_POINTS = 256
#: Less than this is an allocator settling.
_LEAST_GROWTH = 12 << 20
_LEAST_SECONDS = 1.0
_PARTS = 4


class Series:
    """Sizes over time. It thins itself out, so it covers days as well as seconds."""

    def __init__(self) -> None:
        self._points: list[tuple[float, int]] = []
        self._spacing = 0.0
        self.latest: int | None = None

    def add(self, time: float, size: int) -> None:
        self.latest = size
        if self._points and time - self._points[-1][0] < self._spacing:
            return
        self._points.append((time, size))
        if len(self._points) > _MOST_POINTS:
            self._points = self._points[::2]
            self._spacing = (time - self._points[0][0]) / len(self._points)

    def growth(self) -> float:
        """Bytes a second, if its floor rises throughout. Else 0: warming up levels off."""
        if len(self._points) < _PARTS:
            return 0.0
        # The first points come close together, while the process starts.
        start = self._points[0][0] + (self._points[-1][0] - self._points[0][0]) / 5
        points = [each for each in self._points if each[0] >= start]
        parts = min(_PARTS, len(points))
        floors = [
            min(points[at * len(points) // parts : (at + 1) * len(points) // parts], key=_size)
            for at in range(parts)
        ]
        seconds, grown = floors[-1][0] - floors[0][0], floors[-1][1] - floors[0][1]
        if parts < 3 or seconds < _LEAST_SECONDS or grown < _LEAST_GROWTH:
            return 0.0
        rates = ((b[1] - a[1]) / (b[0] - a[0]) for a, b in itertools.pairwise(floors))
        return grown / seconds if min(rates) > grown / seconds / 4 else 0.0


def _size(point: tuple[float, int]) -> int:
    return point[1]


class History:
    """Of one process. A page that it copies from its parent is no new page of its own, but it is a
    newly private one."""

    def __init__(self) -> None:
        self._anonymous = Series()
        self._private = Series()

    def add(self, time: float, anonymous_bytes: int, private_bytes: int) -> None:
        self._anonymous.add(time, anonymous_bytes)
        if private_bytes:
            self._private.add(time, min(private_bytes, anonymous_bytes))

    def summary(self) -> Memory:
        growth: Literal["leak", "copies"] | None = None
        if rate := self._anonymous.growth():
            growth = "leak"
        elif rate := self._private.growth():
            growth = "copies"
        return Memory(self._anonymous.latest or 0, self._private.latest, growth, rate)
