"""Keeps our reads of a device apart from the program's captures of CUDA graphs.

While one thread captures, a copy or a wait on any other ruins the capture. CUDA cannot be asked
whether another thread is capturing, so `_integrations/torch/cuda_graphs.py` reports each capture.
"""

from __future__ import annotations

import _weakref
import time

from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

REASON = "a thread is capturing a CUDA graph"

# A read that is older than this has hung, perhaps on the very thread that wants to capture.
_LONGEST_READ_SECONDS = 3.0

#: By id, since a graph that is dropped ends its capture with no call.
_graphs: dict[int, Callable[[], object]] = {}
#: When each read under way began.
_reads: dict[Reading, float] = {}
registry.on_fork.add(_graphs.clear)
registry.on_fork.add(_reads.clear)


class CaptureUnderWay(Exception):
    def __init__(self) -> None:
        super().__init__(REASON)


class Reading:
    """Holds off the start of a capture. Raises CaptureUnderWay if one has begun, or waits to."""

    def __enter__(self) -> Reading:
        self.renew()
        return self

    def renew(self) -> None:
        """A long read calls this between its parts, to show that it lives and to give way."""
        # Each side announces itself before it checks for the other, so one of them sees the other.
        _reads[self] = time.monotonic()
        if is_capturing():
            self.__exit__()
            raise CaptureUnderWay

    def __exit__(self, *_exception: object) -> None:
        _reads.pop(self, None)


def is_capturing() -> bool:
    return any(graph() is not None for graph in _graphs.copy().values())


def begin(graph: object) -> None:
    """On the program's thread, just before it captures. Waits for the reads under way."""
    _graphs[id(graph)] = _weakref.ref(graph)
    while any(time.monotonic() - began < _LONGEST_READ_SECONDS for began in _reads.copy().values()):
        time.sleep(0.001)


def end(graph: object) -> None:
    _graphs.pop(id(graph), None)
