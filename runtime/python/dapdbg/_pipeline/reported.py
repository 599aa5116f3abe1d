"""Remembers which exceptions have been stopped for, without the program seeing a difference.

Most exceptions take no weak reference, and a strong one would keep their frames alive. So an
exception is known by its `__dict__`, which is kept until nothing else refers to it.
"""

from __future__ import annotations

import sys

from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

#: In the `__dict__` of what is pickled for another process.
IN_TRANSIT = "__dapdbg_reported__"

#: Each says whether an exception is a framework's copy of one that has been stopped for.
echo_tests: list[Callable[[BaseException], bool]] = []

_by_id: dict[int, dict[str, Any]] = {}


def add(exception: BaseException) -> None:
    _forget_the_dead()
    _by_id[id(vars(exception))] = vars(exception)


def has(exception: BaseException) -> bool:
    own = vars(exception)
    return id(own) in _by_id or IN_TRANSIT in own or any(test(exception) for test in echo_tests)


def pack(exception: object) -> None:
    """For an exception that is leaving this process for good."""
    if isinstance(exception, BaseException) and has(exception):
        vars(exception)[IN_TRANSIT] = True


def unpack(exception: object) -> None:
    if isinstance(exception, BaseException) and vars(exception).pop(IN_TRANSIT, False):
        add(exception)


def _forget_the_dead() -> None:
    held = {**_by_id, 0: {}}
    counts = {key: sys.getrefcount(each) for key, each in held.items()}
    unshared = counts.pop(0) + 1  # As for the empty one, and then `_by_id`.
    for key, count in counts.items():
        if count == unshared:
            _by_id.pop(key, None)


config.listeners.append(_forget_the_dead)
