"""Minimum, maximum, mean and the count of NaN and inf, a chunk at a time and within a time limit.

It uses only what NumPy and PyTorch have in common; `xp` is either module.
"""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from dapdbg.render.budget import Budget

_INF = float("inf")

# Up to this size an array is read whole while the listing has any time left, so that what an
# ordinary batch shows does not depend on how busy the machine is.
_ALWAYS_EXACT = 1 << 20

#: No chunk is smaller, so an array of up to this size is never sampled. It is just below the size
#: at which PyTorch starts a pool of threads for an operation.
SMALLEST_CHUNK = 32_000

#: An array of up to this size shows its values in place of statistics.
MOST_VALUES_SHOWN = 8


class Statistics:
    """The minimum, maximum and mean are those of the finite values."""

    __slots__ = ("finite", "high", "inf", "low", "mean", "nan")

    def __init__(self) -> None:
        self.low = _INF
        self.high = -_INF
        self.mean = 0.0
        self.finite = self.nan = self.inf = 0

    def add(self, xp: Any, chunk: Any) -> None:
        count = element_count(chunk.shape)
        if count == 0:
            return
        low, high = chunk.min().item(), chunk.max().item()
        if not -_INF < low <= high < _INF:
            is_finite = xp.isfinite(chunk)
            finite, nan = int(is_finite.sum()), int(xp.isnan(chunk).sum())
            self.nan += nan
            self.inf += count - finite - nan
            count = finite
            if count == 0:
                return
            low = xp.where(is_finite, chunk, _INF).min().item()
            high = xp.where(is_finite, chunk, -_INF).max().item()
            chunk = xp.where(is_finite, chunk, 0)
        mean = float(chunk.sum(dtype=xp.float64)) / count
        if not -_INF < mean < _INF:  # The sum overflowed.
            mean = float((chunk / count).sum(dtype=xp.float64))
        self.low, self.high = min(self.low, low), max(self.high, high)
        self.finite += count
        weight = count / self.finite
        self.mean = self.mean * (1 - weight) + mean * weight

    def text(self, share_read: float) -> str:
        parts = []
        if self.finite:
            low, high, mean = map(_number, (self.low, self.high, self.mean))
            parts.append(f"min {low} max {high} mean {mean}")
        at_least = "≥" if share_read < 1 else ""
        if self.nan:
            parts.append(f"{at_least}{self.nan:,} NaN")
        if self.inf:
            parts.append(f"{at_least}{self.inf:,} inf")
        if share_read < 1:
            parts.append(f"(sampled {int(share_read * 100) or '<1'}%; expand for a full scan)")
        return "  ".join(parts)


def summarize(
    xp: Any, array: Any, as_real: Callable[[Any], Any], chunk_size: int, budget: Budget
) -> str:
    """`as_real` converts a chunk to a type that `xp` can compare and add up."""
    size = element_count(array.shape)
    seconds = budget.statistics_seconds()
    always_exact = size <= _ALWAYS_EXACT and seconds > 0
    began = time.monotonic()
    statistics, read = Statistics(), 0
    for index in chunk_indices(tuple(array.shape), chunk_size):
        chunk = array[index]
        statistics.add(xp, as_real(chunk))
        read += element_count(chunk.shape)
        if not always_exact and time.monotonic() - began > seconds:
            break
    budget.charge_statistics(time.monotonic() - began)
    return statistics.text(read / size)


def values_text(values: Any) -> str:
    """What `tolist` gave, with the statistics' precision. A masked element is None."""
    if type(values) is list:
        return f"[{', '.join(map(values_text, values))}]"
    if values is None or type(values) is bool:
        return "--" if values is None else str(values)
    return f"{values:.4g}" if type(values) is complex else _number(values)


def element_count(shape: Any) -> int:
    count = 1
    for length in shape:
        count *= int(length)
    return count


def chunk_indices(shape: tuple[int, ...], chunk_size: int) -> Iterator[tuple[int | slice, ...]]:
    """Covers the array with views, in an order that spreads any first few over all of it.

    Flattening it would be simpler, and would copy an array that is not contiguous.
    """
    axis = 0
    while element_count(shape[axis + 1 :]) > chunk_size:
        axis += 1
    step = chunk_size // element_count(shape[axis + 1 :])
    slices = -(-shape[axis] // step)
    for number in _scattered(element_count(shape[:axis]) * slices):
        number, part = divmod(number, slices)
        index: list[int | slice] = [slice(part * step, (part + 1) * step)]
        for length in reversed(shape[:axis]):
            number, position = divmod(number, length)
            index.insert(0, position)
        yield tuple(index)


def _scattered(count: int) -> Iterator[int]:
    """Each of `range(count)` once, in steps of about the golden ratio of it."""
    step = int(count * 0.618) or 1
    while not _coprime(step, count):
        step += 1
    return (number * step % count for number in range(count))


def _coprime(a: int, b: int) -> bool:
    while b:
        a, b = b, a % b
    return a == 1


def _number(value: float) -> str:
    if isinstance(value, int):
        return str(int(value))
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
