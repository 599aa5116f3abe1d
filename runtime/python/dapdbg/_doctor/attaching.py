"""Whether this user may attach to a process by its pid. It is tried, on a child of our own."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any

_SCOPE = "/proc/sys/kernel/yama/ptrace_scope"
# The tracer is the target's sibling, since Yama lets a parent in where it would keep dapdbg out.
_SEIZE = """
import ctypes, sys
seize, nothing = ctypes.c_long(0x4206), ctypes.c_void_p()
failed = ctypes.CDLL(None, use_errno=True).ptrace(seize, int(sys.argv[1]), nothing, nothing)
sys.exit(ctypes.get_errno() if failed else 0)
"""
_INSTEAD = "Start the job with `dapdbg --listen` instead."


def check(version: str, machine: str) -> dict[str, Any]:
    if machine != "x86_64" and tuple(map(int, version.split(".")[:2])) < (3, 14):
        return _refused(f"On {machine} it needs Python 3.14 or later.")
    python = [sys.executable, "-I", "-S", "-c"]
    with subprocess.Popen([*python, "import os; os.read(0, 1)"], stdin=subprocess.PIPE) as target:
        error = subprocess.run([*python, _SEIZE, str(target.pid)], capture_output=True).returncode
    if error == 0:
        return {"allowed": True, "reason": ""}
    if (scope := _yama_scope()) not in ("", "0"):
        needs = "it is off until the next boot" if scope == "3" else "it needs CAP_SYS_PTRACE"
        return _refused(f"kernel.yama.ptrace_scope is {scope}, so {needs}.")
    why = os.strerror(error) if error > 0 else "the process was killed"
    return _refused(f"ptrace failed ({why}). A container needs `--cap-add SYS_PTRACE`.")


def _refused(why: str) -> dict[str, Any]:
    return {"allowed": False, "reason": f"{why} {_INSTEAD}"}


def _yama_scope() -> str:
    try:
        with open(_SCOPE) as file:
            return file.read().strip()
    except OSError:
        return ""
