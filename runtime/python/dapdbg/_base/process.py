"""What this process is: its program, its place in the job, and where dapdbg is installed."""

from __future__ import annotations

import os
import sys
import time

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
ADAPTER = os.path.join(PACKAGE, "bin", "dapdbg-adapter")

#: The pid of the job's first process, in that process and in those forked from it.
root_pid: int | None = None
#: A file that is newer may differ from the code that runs.
started_at = time.time()


def program_name() -> str:
    """The script or module. `sys.argv` does not name a module until it has been found."""
    first = sys.argv[0] if getattr(sys, "argv", None) else ""
    return sys.orig_argv[-len(sys.argv)].removeprefix("-m") if first == "-m" else first or "python"


def command_text() -> str | None:
    """The text of a program that was given with -c."""
    words = sys.orig_argv
    if "-c" not in words[:-1] or getattr(sys, "argv", [])[:1] != ["-c"]:
        return None
    text = words[words.index("-c") + 1]
    return None if "from multiprocessing." in text else text


def working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "/"


def is_resource_tracker() -> bool:
    """Whether this process only tracks shared memory, and runs none of the user's code."""
    return any(".resource_tracker import main" in word for word in sys.orig_argv[1:])
