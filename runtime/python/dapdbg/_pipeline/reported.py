"""Remembers which exceptions have been stopped for, without the program seeing a difference.

Most exceptions take no weak reference, and a strong one would keep their frames alive. So an
exception is known by its `__dict__`, which is kept until nothing else refers to it.
"""

from __future__ import annotations

import sys
import time

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_COPIES = 256

_stopped_for: dict[int, dict[str, Any]] = {}
#: Of those, the ones that only the recorder was told of, and the ones that were uncaught.
_unshown: set[int] = set()
_uncaught: set[int] = set()
#: The latest exceptions that came from other processes, and when and with which batch each came.
_copies: dict[int, dict[str, Any]] = {}
_arrivals: dict[int, tuple[float, int | None]] = {}


def key_of(exception: BaseException) -> int:
    return id(vars(exception))


def add(exception: BaseException, *, is_shown: bool = True, is_uncaught: bool = False) -> None:
    _forget_the_dead()
    key = key_of(exception)
    if is_shown:
        _unshown.discard(key)
    elif key not in _stopped_for:
        _unshown.add(key)
    if is_uncaught:
        _uncaught.add(key)
    _stopped_for[key] = vars(exception)


def has(exception: BaseException) -> bool:
    return key_of(exception) in _stopped_for or bool(registry.echoes.first(exception))


def is_unshown(exception: BaseException) -> bool:
    """Whether it has been stopped for, but only for the recorder."""
    return key_of(exception) in _unshown


def was_uncaught(exception: BaseException) -> bool:
    return key_of(exception) in _uncaught


def add_copy(exception: object, batch: int | None = None) -> None:
    """For one that a worker has sent. Only the adapter knows whether that worker stopped for it."""
    if isinstance(exception, BaseException) and _runtime.is_observed():
        _copies[key_of(exception)] = vars(exception)
        _arrivals[key_of(exception)] = time.time(), batch
        if len(_copies) > _MOST_COPIES:
            _forget_the_dead()  # `Pool.map` keeps the first failure, and drops the rest.
        for key in list(_copies)[:-_MOST_COPIES]:
            _copies.pop(key, None)
            _arrivals.pop(key, None)


def identity(exception: BaseException) -> str:
    """What an exception and its copy in another process have in common."""
    return summarize(exception)[:200]


def identity_of_original(exception: BaseException) -> str:
    """Text that has that identity in it. Empty for one that is no copy."""
    if key_of(exception) in _copies:
        return summarize(exception)
    original = registry.originals.first(exception)
    return "" if original is None else identity(original)


def trace_original(exception: BaseException) -> dict[str, Any] | None:
    """For the recorder: how to know the earlier failure that this exception repeats, if any."""
    if (key := key_of(exception)) in _stopped_for:
        return {"text": identity(exception), "key": key}
    # A pool marks its copies, also those that are too old to be among ours.
    is_copy = has(exception) or type(exception.__cause__).__name__.endswith("RemoteTraceback")
    text = identity_of_original(exception) or (is_copy and summarize(exception))
    arrived, batch = _arrivals.get(key, (None, None))
    return {"text": text, "arrived": arrived, "batch": batch} if text else None


def _forget_the_dead() -> None:
    for known in (_stopped_for, _copies):
        held = {**known, 0: {}}
        counts = {key: sys.getrefcount(each) for key, each in held.items()}
        unshared = counts.pop(0) + 1  # As for the empty one, and then `known`.
        for key, count in counts.items():
            if count == unshared:
                known.pop(key, None)
                _unshown.discard(key)
                _uncaught.discard(key)
                _arrivals.pop(key, None)


registry.on_config.add(_forget_the_dead)
