"""The threads of this process, with names that tell them apart across the job."""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._base import process, procfs
from dapdbg._pipeline import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._inspector.queries import Reply


def threads(_thread: int, known: list[int]) -> Reply:
    identifiers: dict[int, int | None] = {os.getpid(): None}
    identifiers |= {thread: None for thread in known if os.path.exists(f"/proc/self/task/{thread}")}
    identifiers |= _runtime.threads()
    return {
        "items": [
            {"thread": thread, "name": name_of(thread, identifier)}
            for thread, identifier in identifiers.items()
        ]
    }


def name_of(thread: int, identifier: int | None) -> str:
    process = names.process_name(_process_name())
    name = names.thread_name(thread)
    if thread != os.getpid():
        name = name or _python_name(identifier) or _native_name(thread)
    return names.SEPARATOR.join(filter(None, [process, name])) or "MainThread"


def _process_name() -> str:
    """Empty for the job's first process."""
    if os.getpid() == process.root_pid:
        return ""
    name = os.path.basename(process.program_name())
    # `multiprocess` is a copy of the package, which `datasets` uses.
    for module in filter(
        None, map(sys.modules.get, ("multiprocess.process", "multiprocessing.process"))
    ):
        current = getattr(module, "_current_process", None)
        if current is not None and current.name != "MainProcess":
            return f"{current.name} (pid {os.getpid()})"
        if any("multiprocessing.forkserver" in word for word in sys.orig_argv):
            name = "forkserver"
    return f"{name} (pid {os.getpid()})"


def _python_name(identifier: int | None) -> str:
    # `threading.current_thread()` would register a native thread, for good.
    thread = getattr(sys.modules.get("threading"), "_active", {}).get(identifier)
    return "" if thread is None or type(thread).__name__ == "_DummyThread" else str(thread.name)


def _native_name(thread: int) -> str:
    own, inherited = procfs.thread_name(thread), procfs.thread_name(os.getpid())
    return f"{own if own and own != inherited else 'native thread'} {thread}"
