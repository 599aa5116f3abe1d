"""How a measured program talks to the benchmark."""

import json
import os
import sys
import time
from collections.abc import Callable


def keep_to_one_core() -> None:
    """The same one in every run, since the cores of a shared machine differ in speed."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def resident_megabytes() -> float:
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def report(**figures: float) -> str:
    """Hands over the figures, and waits for the benchmark's next word."""
    print(json.dumps(figures), flush=True)
    return sys.stdin.readline().strip()


def serve(clock: Callable[[], float] = time.perf_counter, **works: Callable[[], object]) -> None:
    """Times one round of whichever work the benchmark names, until it names none."""
    name = report()
    while name:
        start = clock()
        works[name]()
        name = report(seconds=clock() - start, megabytes=resident_megabytes())
