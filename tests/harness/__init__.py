"""Drives a real adapter over DAP, and checks every message against the DAP schema.

def test_breakpoint_fires_on_a_native_thread(debug):
    job = debug.launch("native_callback.py", break_at="decode")
    assert job.next_stop().locals["size"] == "41"

A program in tests/programs marks a line by ending it with `# @name`.
"""

from harness.client import Client, RequestError
from harness.debug import Debug
from harness.job import Job, Stop
from harness.places import (
    ANY_ONE,
    BUILD,
    EXAMPLES,
    PROGRAMS,
    ROOT,
    both_backends,
    every_place,
    every_python,
    interpreter,
    line_of,
)

__all__ = [
    "ANY_ONE",
    "BUILD",
    "EXAMPLES",
    "PROGRAMS",
    "ROOT",
    "Client",
    "Debug",
    "Job",
    "RequestError",
    "Stop",
    "both_backends",
    "every_place",
    "every_python",
    "interpreter",
    "line_of",
]
