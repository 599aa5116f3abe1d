"""Times and sizes as a report gives them."""

from __future__ import annotations


def duration(seconds: float) -> str:
    scales = (("s", 1.0), ("ms", 1e-3))
    unit, scale = next((each for each in scales if seconds >= each[1]), ("µs", 1e-6))
    return f"{_rounded(seconds / scale)} {unit}"


def size(count: float) -> str:
    scales = (("GB", 1e9), ("MB", 1e6))
    unit, scale = next((each for each in scales if count >= each[1]), ("kB", 1e3))
    return f"{_rounded(count / scale)} {unit}"


def _rounded(number: float) -> str:
    return f"{number:.1f}" if number < 10 else f"{number:,.0f}"
