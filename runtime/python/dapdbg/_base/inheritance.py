"""Undoes what starting Python did to this process, before it hands over to the job."""

from __future__ import annotations

import os


def environment() -> dict[str, str]:
    """In the C locale Python sets LC_CTYPE, and a Python that inherits it skips UTF-8 mode."""
    variables = dict(os.environ)
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
    except OSError:
        return variables
    variables.pop("LC_CTYPE", None)
    return variables | dict(each.split("=", 1) for each in entries if each.startswith("LC_CTYPE="))


def restore_signals() -> None:
    """Python ignores these two, and what is ignored stays so across an `exec`."""
    import _signal  # `signal` takes 3 ms to import.

    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
