"""Where the build, the interpreters and the marked lines are."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
EXAMPLES = ROOT / "examples"
BUILD = Path(os.environ.get("DAPDBG_BUILD", ROOT / "build" / "dev")).absolute()
PACKAGE = BUILD / "python" / "dapdbg"
CACHE = Path(os.environ.get("DAPDBG_CACHE", Path.home() / ".cache" / "dapdbg"))
PORTABLE = CACHE / "portable"
DIST = Path(os.environ.get("DAPDBG_DIST", ROOT / "dist")).absolute()

VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15", "system"]
#: From scripts/test-old-libraries, which runs the tests of libraries on one interpreter of its own.
ONLY = os.environ.get("TEST_PYTHON")
ANY_ONE = ONLY or "3.12"

every_python = pytest.mark.parametrize("python", [ONLY] if ONLY else VERSIONS)
#: The frame evaluator and sys.monitoring. These two also have the frameworks installed.
both_backends = pytest.mark.parametrize("python", [ONLY] if ONLY else ["3.11", "3.12"])
#: For programs that call `helpers.run_in_place`.
every_place = pytest.mark.parametrize("place", ["main", "native", "worker"])


def interpreter(version):
    path = (
        Path("/usr/bin/python3")
        if version == "system"
        else CACHE / "python" / version / "bin/python"
    )
    assert path.exists(), f"{path} is missing: run `make setup`"
    return str(path)


def marks_in(path):
    """From each marked line's number to its mark."""
    found = (
        re.search(rb"(?:#|//) @([\w-]+)\s*$", line) for line in Path(path).read_bytes().split(b"\n")
    )
    return {number: mark[1].decode() for number, mark in enumerate(found, 1) if mark}


def line_of(path, mark):
    """A number stands for itself."""
    if isinstance(mark, int):
        return mark
    return {name: number for number, name in marks_in(PROGRAMS / path).items()}[mark]
