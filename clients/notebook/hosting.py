"""Makes the kernel's process the first of a job."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from typing import Any

from dapdbg import _runtime, api
from dapdbg._base import process
from dapdbg._integrations.stdlib import explicit_stops
from dapdbg._pipeline import failures, reported
from dapdbg.client import connections
from dapdbg.client.dap import Client, DapError

KERNEL_PACKAGES = ("IPython", "ipykernel")
#: The user's own threads and tasks run under these, in some versions of ipykernel.
_UNSPARED = ("ipkernel.py", "kernelapp.py")

_link = ""
_clients: weakref.WeakSet[Client] = weakref.WeakSet()


def join(shell: Any) -> list[str]:
    """Starts an adapter, unless the process has one. Returns what the user should be told."""
    global _link
    remarks = []
    _runtime.spare_code(_spared_code())
    explicit_stops.prompting_pid = os.getpid()
    if not _runtime.is_joined():
        if count := _count_workers():
            remarks.append(
                f"dapdbg: worker processes that are running already are not debugged ({count} of "
                "them). Make their loader or pool again.\n"
            )
        try:
            api.listen(0)
        except (OSError, RuntimeError) as error:
            raise DapError(f"cannot start the debug adapter: {error}") from None
    _link = os.environ.get("DAPDBG_LINK", _link)
    if _stop_for_cell_error not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _stop_for_cell_error)
    return remarks


def connect() -> Client:
    """To the adapter of this process's job."""
    try:
        client = connections.connect_to_link(_link, os.geteuid())
    except OSError as error:
        raise DapError(f"cannot reach the debug adapter: {error.strerror}") from None
    _clients.add(client)
    return client


def own_thread_names() -> set[str]:
    """The kernel's threads and ours, which run none of the user's code."""

    def is_kernels(thread: threading.Thread) -> bool:
        body = getattr(thread, "_target", None) or thread
        package = str(getattr(body, "__module__", "")).partition(".")[0]
        return package in (*KERNEL_PACKAGES, "dapdbg") and not thread.name.startswith("subshell")

    return {each.name for each in threading.enumerate() if is_kernels(each)}


def _spared_code() -> list[str]:
    """What carries the front end's messages, and our own clients."""
    spared = [f"{process.PACKAGE}/{name}/" for name in ("client", "notebook", "profiler")]
    for folder in getattr(sys.modules.get("ipykernel"), "__path__", ()):
        spared += [f"{folder}/{name}" for name in os.listdir(folder) if name not in _UNSPARED]
    return [*spared, str(sys.modules["IPython.core.history"].__file__)]


def _count_workers() -> int:
    # `active_children` would reap them, under a thread that may be joining one.
    children = list(getattr(sys.modules.get("multiprocessing.process"), "_children", ()))
    return sum(os.path.exists(f"/proc/{each.pid}") for each in children)


def _stop_for_cell_error(result: Any) -> None:
    """IPython catches it, so it reaches no excepthook. Its traceback still has every frame."""
    error = result and result.error_in_exec
    if not isinstance(error, Exception) or not _runtime.has_client():
        return
    is_for_ipython = type(error).__name__ in ("UsageError", "BdbQuit")
    is_new = not reported.has(error) or reported.is_unshown(error)
    if is_new and not is_for_ipython and _runtime.client_filter_matches("uncaught", error):
        failures.stop("uncaught", error, None)


def _abandon_clients() -> None:
    """If the kernel is killed, its workers must not keep the adapter waiting for it."""
    for client in _clients:
        client.abandon()


os.register_at_fork(after_in_child=_abandon_clients)
