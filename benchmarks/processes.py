"""The processes of one run, however far they have detached themselves, and what they have used."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from pathlib import Path

#: Names a folder for the run's files. Since every process inherits it, it also marks them.
VARIABLE = "BENCHMARK_FOLDER"


def _cpu_clock(pid: int) -> int:
    """As `clock_getcpuclockid`, which Python lacks."""
    return (~pid << 3) | 2


def _living() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdecimal()}


class Processes:
    def __init__(self, folder: Path) -> None:
        self._mark = os.fsencode(f"{VARIABLE}={folder}")
        self._older = _living()
        self._members: set[int] = set()

    def pids(self) -> set[int]:
        living = _living()
        self._older &= living
        newer = living - self._older
        self._members = {pid for pid in newer if pid in self._members or self._is_marked(pid)}
        return self._members

    def cpu_seconds(self) -> float:
        seconds = 0.0
        for pid in self.pids():
            with contextlib.suppress(OSError):
                seconds += time.clock_gettime(_cpu_clock(pid))
        return seconds

    def adapter_megabytes(self) -> float:
        """A job under dapdbg has exactly one adapter."""
        folders = [Path("/proc", str(pid)) for pid in self.pids()]
        (adapter,) = [each for each in folders if _program_of(each) == "dapdbg-adapter"]
        return int((adapter / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def kill(self) -> None:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def _is_marked(self, pid: int) -> bool:
        try:
            return self._mark in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
        except OSError:
            return False


def _program_of(process: Path) -> str:
    try:
        return (process / "exe").readlink().name
    except OSError:
        return ""
