"""How a measured program talks to the benchmark."""

import json
import os
import resource
import sys
from collections.abc import Callable


def resident_megabytes() -> float:
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def report(**figures: float) -> str:
    """Hands over the figures, and waits for the benchmark's next word."""
    print(json.dumps(figures), flush=True)
    return sys.stdin.readline().strip()


def serve(**works: Callable[[], object]) -> None:
    """Does one round of whichever work the benchmark names, until it names none."""
    while True:
        # The benchmark can read the clocks of living processes only.
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        name = report(ended_seconds=ended.ru_utime + ended.ru_stime, megabytes=resident_megabytes())
        if not name:
            return
        if name == "fail":
            raise RuntimeError("the benchmark wants a recording")
        works[name]()
