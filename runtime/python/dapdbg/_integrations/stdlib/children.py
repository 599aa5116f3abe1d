"""The signals that end `multiprocessing` children.

The client is told of one that the parent did not send, such as the OOM killer's: a pool that loses
a worker waits for its task for ever, and says nothing. The parent's own waits for a stop to end.
"""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


class Progress:
    """Two numbers in shared memory that say what a worker is on, and that outlive it."""

    KINDS = ("", "sample", "item", "batch")
    _SIZE = 16

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        #: By which a worker opens it, however it was started.
        self.address = f"/proc/{os.getpid()}/fd/{descriptor}", os.fstat(descriptor).st_ino

    @classmethod
    def create(cls) -> Progress | None:
        import mmap  # noqa: F401  Here, so that each forked worker need not load it again.

        # Not `memfd_create`, which conda's builds of Python lack.
        path = f"/dev/shm/dapdbg-{os.urandom(8).hex()}"
        try:
            progress = cls(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600))
            os.unlink(path)
            # Written now, since a write to the mapping would be fatal once /dev/shm is full.
            os.write(progress._descriptor, bytes(cls._SIZE))
        except OSError:
            return None
        return progress

    @classmethod
    def open(cls, path: str, inode: int) -> memoryview | None:
        """For the worker, which writes a place in `KINDS` and a number."""
        import mmap

        try:
            with open(path, "r+b", buffering=0) as file:
                if os.fstat(file.fileno()).st_ino == inode:
                    return memoryview(mmap.mmap(file.fileno(), cls._SIZE)).cast("q")
        except (OSError, ValueError):
            pass
        return None

    def read(self) -> str:
        kind, number = memoryview(os.pread(self._descriptor, self._SIZE, 0)).cast("q")
        return f"{self.KINDS[kind]} {number}" if kind else ""

    def __del__(self, close: Any = os.close) -> None:
        try:
            close(self._descriptor)
        except OSError:
            pass


class Child:
    def __init__(self, name: str, progress: Progress | None = None) -> None:
        self.name = name
        self.progress = progress
        #: The signals that the parent sent on purpose.
        self.expected: set[int] = set()


#: Those that have not been seen to end, by pid.
living: dict[int, Child] = {}
registry.on_fork.add(living.clear)


def adapt(integration: Integration) -> None:
    """Spawned children have the same class, but for how they start."""
    integration.need("Popen", fields=("pid",))
    integration.patch("Popen.__init__", "self", "process_obj", after=_on_started)
    integration.patch("Popen.poll", "self", after=_on_polled)
    integration.patch("Popen._send_signal", "self", "sig", before=_on_signal)


def adapt_forkserver(integration: Integration) -> None:
    integration.patch("Popen.poll", "self", after=_on_polled)


def poll_dead_children() -> None:
    """Reports the deaths that nobody has waited for yet, and leaves them to be waited for."""
    for pid in list(living):
        try:
            status = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            continue
        if status is not None and status.si_code != os.CLD_EXITED:
            _on_ended(pid, -status.si_status)


def _on_started(arguments: Arguments, _keywords: object, _result: object) -> None:
    popen, process = arguments
    living[popen.pid] = Child(process.name)


def _on_signal(arguments: Arguments, _keywords: object) -> None:
    popen, number = arguments
    if (child := living.get(popen.pid)) is not None:
        child.expected.add(number)
        # As when a loader or a pool shuts down, another rank has failed, or the parent exits.
        if number == sys.modules["signal"].SIGTERM and config.is_job_stopped():
            from dapdbg._pipeline import pauses

            pauses.wait_for_child(popen, child.name)


def _on_polled(arguments: Arguments, _keywords: object, status: int | None) -> None:
    if status is not None:
        _on_ended(arguments[0].pid, status)


def _on_ended(pid: int, status: int) -> None:
    child = living.pop(pid, None)
    if child is None or status >= 0 or -status in child.expected:
        return
    names = {int(each): each.name for each in sys.modules["signal"].Signals}
    text = f"{child.name} (pid {pid}) was killed by {names.get(-status, f'signal {-status}')}."
    if work := child.progress and child.progress.read():
        text += f" It was loading {work}."
    if names.get(-status) == "SIGKILL":
        text += " The kernel does that when memory runs out."
    _runtime.output("important", f"{text}\n", "")
