"""Keeps our threads from causing the warning that 3.12 gives a multi-threaded process on fork."""

from __future__ import annotations

import _thread
import os

from dapdbg import _runtime
from dapdbg._base.quiet import Ignoring

_forking: dict[int, Ignoring] = {}


def install() -> None:
    # Not `register_at_fork`: versions differ on whether the warning comes before its last hook.
    for name in ("fork", "forkpty"):
        setattr(
            os, name, _runtime.Intercept(getattr(os, name), before=_on, after=_off, failed=_off)
        )


def _on(*_call: object) -> None:
    _forking[_thread.get_ident()] = guard = Ignoring(_is_our_fault)
    guard.__enter__()


def _off(*_call: object) -> None:
    _forking.pop(_thread.get_ident()).__exit__()


def _is_our_fault(warning: str) -> bool:
    if "is multi-threaded" not in warning:
        return False
    others = set(os.listdir("/proc/self/task")) - {str(_thread.get_native_id())}
    return all(_is_ours_or_gone(thread) for thread in others)


def _is_ours_or_gone(thread: str) -> bool:
    try:
        with open(f"/proc/self/task/{thread}/comm", "rb") as name:
            return name.read().startswith(b"dapdbg ")
    except OSError:
        return True
