"""The portable wheels that scripts/build-wheel has left in $DAPDBG_DIST or dist."""

import platform
import re
import subprocess

from harness.places import DIST

PROCESSOR = platform.machine()


def wheels(processor="*"):
    return sorted(DIST.glob(f"dapdbg-*-manylinux_2_28_{processor}.whl"))


def the_wheel():
    """The one for this machine."""
    found = wheels(PROCESSOR)
    assert len(found) == 1, f"{DIST} must have one wheel for {PROCESSOR}: run `make test-package`"
    return found[0]


def versions_of(wheel):
    """The Python versions that its name promises."""
    return [f"3.{rest}" for rest in re.findall(r"cp3(\w+)", wheel.name.split("-")[3])]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
