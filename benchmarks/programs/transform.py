"""Pure Python work that is mostly calls: the worst case for a debugger."""

import sys
import threading

from stopwatch import serve


def decode(i: int) -> int:
    return (i * 31 + 7) % 256


def normalize(value: float) -> float:
    return (value - 128) / 64


def clip(value: float) -> float:
    return -1.5 if value < -1.5 else 1.5 if value > 1.5 else value


def transform(i: int) -> float:
    value = decode(i)
    if value < 0:
        raise ValueError(value)  # @never
    return clip(normalize(value))  # @hot


def calls() -> float:
    total = 0.0
    for i in range(40_000):
        total += transform(i)
    return total


def parse(text: str) -> int:
    raise ValueError(text)


def exceptions() -> int:
    failures = 0
    for _ in range(30_000):
        try:
            parse("x")
        except ValueError:
            failures += 1
    return failures


def park() -> None:
    return  # @park


def last() -> None:
    return  # @last


if "park" in sys.argv:
    threading.Thread(target=park).start()
serve(calls=calls, exceptions=exceptions)
last()
