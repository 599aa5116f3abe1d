"""How a measured program talks to the benchmark."""

import json
import sys
import time
from collections.abc import Callable


def fastest(
    work: Callable[[], object], rounds: int, clock: Callable[[], float] = time.process_time
) -> float:
    times = []
    for _ in range(rounds):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def resident_megabytes(pid: int | str = "self") -> float:
    with open(f"/proc/{pid}/statm") as sizes:
        return int(sizes.read().split()[1]) * 4096 / 1e6


def report(**figures: float) -> None:
    """Hands over the figures, and waits until the benchmark says to go on."""
    print(json.dumps(figures), flush=True)
    sys.stdin.readline()
