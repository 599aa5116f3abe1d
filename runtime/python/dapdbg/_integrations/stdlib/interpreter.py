"""The small integrations that every process has. They share a file, as each costs start-up time."""

from __future__ import annotations

import _thread
import os
import sys

from dapdbg import _runtime
from dapdbg._base import imports, procfs
from dapdbg._base.quiet import Ignoring
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def adapt_imports(integration: Integration) -> None:
    """A finder on `sys.meta_path` would show in tracebacks, and would wrap other tools' loaders."""

    def on_loaded(arguments: Arguments, _keywords: object, _module: object) -> None:
        imports.on_imported(arguments[0])

    integration.patch("_find_and_load_unlocked", "name", after=on_loaded)


def adapt_profile_end(integration: Integration) -> None:
    """Each forked worker ends by `os._exit`, which runs no exit handler."""
    integration.patch(
        "posix:_exit", when=config.is_profiling, before=lambda *_call: _runtime.finish_profile()
    )


def adapt_greenlet(_integration: Integration) -> None:
    _runtime.expect_greenlets()


def adapt_signal_stacks(integration: Integration) -> None:
    integration.patch(
        "Thread._bootstrap_inner",
        when=_runtime.is_observed,
        before=lambda *_call: _runtime.add_signal_stack(),
    )


def adapt_streams(integration: Integration) -> None:
    """`redirectOutput` copies `sys.stdout` and `sys.stderr` to the client.

    The descriptors are left alone. A pipe in their place would change `isatty`, and lose output if
    the adapter died.
    """
    copied: list[Any] = []

    def copy(stream: Any, category: str) -> None:
        def send(arguments: Arguments, *_rest: object) -> None:
            if arguments[0]:
                _runtime.output(category, arguments[0], "")

        if hasattr(stream, "__dict__") and "write" not in vars(stream):
            stream.write = integration.wrap(stream.write, after=send)
            copied.append(stream)

    def stop_copying() -> None:
        while copied:
            vars(copied.pop()).pop("write", None)

    def update() -> None:
        if config.option("redirectOutput") != "true":
            stop_copying()
        elif not copied:
            copy(sys.__stdout__, "stdout")
            copy(sys.__stderr__, "stderr")

    integration.follow_config(update)
    integration.on_undo(stop_copying)


def adapt_fork(integration: Integration) -> None:
    """From 3.12 on, a process that forks is warned if it has other threads. Ours do not count."""
    forking: dict[int, Ignoring] = {}

    def begin(*_call: object) -> None:
        forking[_thread.get_ident()] = guard = Ignoring(_is_our_fault)
        guard.__enter__()

    def end(*_call: object) -> None:
        forking.pop(_thread.get_ident()).__exit__()

    # Not `register_at_fork`: versions differ on whether the warning comes before its last hook.
    for name in ("posix:fork", "posix:forkpty"):
        integration.patch(name, before=begin, after=end, failed=end)


def _is_our_fault(warning: str) -> bool:
    if "is multi-threaded" not in warning:
        return False
    try:
        others = set(os.listdir("/proc/self/task")) - {str(_thread.get_native_id())}
    except OSError:
        return True  # With no descriptor to spare, CPython has counted only Python's threads.
    names = map(procfs.thread_name, others)
    return all(not name or name.startswith("dapdbg ") for name in names)
