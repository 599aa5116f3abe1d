"""When one rank fails, torchrun ends the others. It waits first for those that are at a stop."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from dapdbg._pipeline import pauses
from dapdbg._state import config


def adapt(api: Any) -> None:
    pauses.wrap_method(api.PContext, "close", _close)


def _close(close: Callable[..., None], ranks: Any, *arguments: Any, **keywords: Any) -> None:
    def is_held() -> bool:
        stopped = config.stopped_pids()
        # A rank leads a process group, and its workers are signalled with it.
        return bool(stopped) and bool(
            {*stopped, *map(_group_of, stopped)} & {*ranks.pids().values()}
        )

    # With arguments, the launcher is passing on a signal, which a debugger should not hold up.
    if not arguments and not keywords and is_held():
        pauses.tell("a rank has failed. torchrun will end the others once none of them is stopped.")
        pauses.wait_while(is_held)
    close(ranks, *arguments, **keywords)


def _group_of(pid: int) -> int:
    try:
        return os.getpgid(pid)
    except OSError:
        return pid
