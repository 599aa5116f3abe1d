"""The time that one listing may spend, shared by its rows so that slow ones cannot add up."""

from __future__ import annotations

import sys

# Patience is counted in waits of this length, not by the clock. A pause that holds up the whole
# process, such as a garbage collection, then costs one tick and is not blamed on a `__repr__`.
TICK_SECONDS = 0.025

_REPR_TICKS = 8
_FULL_REPR_TICKS = 80
_READ_TICKS = 60
_FEWEST_TICKS = 2

_SECONDS_PER_KIND = 0.5
_SECONDS_IN_ALL = 1.5

_STATISTICS_SECONDS_PER_ARRAY = 0.25
_STATISTICS_SECONDS_IN_ALL = 0.5


class Budget:
    """Time is charged to a kind (a class, a device), so a bad kind runs out before the others."""

    __slots__ = ("_full", "_spent", "_statistics_left", "_total", "timed_out", "unlimited")

    def __init__(self, *, full: bool, unlimited: bool = False) -> None:
        #: For a full scan, which reads for as long as it takes, or until it is cancelled.
        self.unlimited = unlimited
        self._full = full
        self._spent: dict[object, float] = {}
        self._total = 0.0
        self._statistics_left = _STATISTICS_SECONDS_IN_ALL
        # By id. Holding the value keeps the id from passing to another.
        self.timed_out: dict[int, object] = {}

    def repr_ticks(self) -> int:
        """How long to wait for the program's own code. Each time-out halves it."""
        ticks = _FULL_REPR_TICKS if self._full else _REPR_TICKS
        return max(ticks >> len(self.timed_out), _FEWEST_TICKS)

    def read_ticks(self) -> int:
        """How long to wait for a framework, which may have to load a kernel or a page first."""
        return sys.maxsize if self.unlimited else _READ_TICKS

    def allows(self, kind: object) -> bool:
        return self._spent.get(kind, 0.0) < _SECONDS_PER_KIND

    def allows_foreign(self, kind: object) -> bool:
        return self._total < _SECONDS_IN_ALL and self.allows(kind)

    def charge(self, kind: object, seconds: float) -> None:
        self._spent[kind] = self._spent.get(kind, 0.0) + seconds
        self._total += seconds

    def exhaust(self) -> None:
        self._total = _SECONDS_IN_ALL

    def statistics_seconds(self) -> float:
        if self.unlimited:
            return float("inf")
        return min(self._statistics_left, _STATISTICS_SECONDS_PER_ARRAY)

    def charge_statistics(self, seconds: float) -> None:
        self._statistics_left -= seconds
