"""Makes a program fail for one set of random numbers, which only a replay can draw again."""

import os
import random
import signal
import sys
from pathlib import Path

DOOMED = Path("doomed")


def draw():
    """Unseeded, and from every library that is loaded. Each keeps half of a pair of normals."""
    numbers = [random.random(), random.gauss(0, 1)]
    if numpy := sys.modules.get("numpy"):
        numbers += [numpy.random.rand(), numpy.random.randn()]
    if torch := sys.modules.get("torch"):
        numbers += [torch.rand(1).item(), torch.randn(1).item()]
    return numbers


def check(outcome, is_time):
    """The first run dooms what it has when `is_time`."""
    if is_time and not DOOMED.exists():
        DOOMED.write_text(repr(outcome))
    if DOOMED.exists() and DOOMED.read_text() == repr(outcome):
        if os.getenv("DOOM") == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise ValueError(f"doomed {outcome!r:.60}")
