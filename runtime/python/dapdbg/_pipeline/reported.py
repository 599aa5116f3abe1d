"""Remembers which exceptions have been stopped for, without the program seeing a difference.

Most exceptions take no weak reference, and a strong one would keep their frames alive. So an
exception is known by its `__dict__`, which is kept until nothing else refers to it.
"""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_COPIES = 256

_stopped_for: dict[int, dict[str, Any]] = {}
#: The latest exceptions that came from other processes.
_copies: dict[int, dict[str, Any]] = {}


def add(exception: BaseException) -> None:
    _forget_the_dead()
    _stopped_for[id(vars(exception))] = vars(exception)


def has(exception: BaseException) -> bool:
    return id(vars(exception)) in _stopped_for or bool(registry.echoes.first(exception))


def add_copy(exception: object) -> None:
    """For one that a worker has sent. Only the adapter knows whether that worker stopped for it."""
    if isinstance(exception, BaseException) and _runtime.is_observed():
        _copies[id(vars(exception))] = vars(exception)
        for key in list(_copies)[:-_MOST_COPIES]:
            _copies.pop(key, None)


def identity(exception: BaseException) -> str:
    """What an exception and its copy in another process have in common."""
    return summarize(exception)[:200]


def identity_of_original(exception: BaseException) -> str:
    """Text that has that identity in it. Empty for one that is no copy."""
    if id(vars(exception)) in _copies:
        return summarize(exception)
    original = registry.originals.first(exception)
    return "" if original is None else identity(original)


def _forget_the_dead() -> None:
    for known in (_stopped_for, _copies):
        held = {**known, 0: {}}
        counts = {key: sys.getrefcount(each) for key, each in held.items()}
        unshared = counts.pop(0) + 1  # As for the empty one, and then `known`.
        for key, count in counts.items():
            if count == unshared:
                known.pop(key, None)


registry.on_config.add(_forget_the_dead)
