"""Numbers for the things that a client may expand. Each keeps its object alive until released."""

from __future__ import annotations

import itertools

from dapdbg._base.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._inspector.nodes import Node

NO_THREAD = 0

_numbers = itertools.count(1)
_by_thread: dict[int, dict[int, Node]] = {}


def issue(thread: int, node: Node) -> int:
    handle = next(_numbers)
    _by_thread.setdefault(thread, {})[handle] = node
    return handle


def find(thread: int, handle: int) -> Node:
    try:
        return _by_thread[thread][handle]
    except KeyError:
        raise QueryError("that variable is gone: its thread has moved on") from None


def release(thread: int) -> None:
    _by_thread.pop(thread, None)


def owners() -> set[int]:
    return set(_by_thread)
