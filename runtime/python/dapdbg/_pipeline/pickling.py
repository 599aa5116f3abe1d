"""Finds the part of an object that pickle has refused, which its error does not name."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from typing import Any

from dapdbg._base import frames, members
from dapdbg._base.errors import summarize
from dapdbg._base.members import Member, Trail
from dapdbg._base.quiet import Ignoring
from dapdbg._pipeline import failures

_MOST_OBJECTS = 200_000
_REDUCERS = {"__getstate__", "__reduce__", "__reduce_ex__", "__getnewargs__", "__getnewargs_ex__"}


def find_refused(roots: list[Member], error: BaseException) -> Trail | None:
    """`error` is what pickling the roots has raised."""
    for suspect in _suspects(roots, error):
        found = members.search(roots, _members, _MOST_OBJECTS)
        # An instance of a local class is refused for its class.
        for trail in found:
            if trail.value is suspect or type(trail.value) is suspect:
                return trail
    return None


def describe(trail: Trail) -> str:
    """Such as `dataset.reader.lock`. Under a root with no name, it begins at the first object."""
    links = trail.links()
    head = links[0].step
    if not head:
        while len(links) > 1 and type(links[0].value) in (tuple, list, dict):
            del links[0]
        head = type(links[0].value).__name__
        if len(links) == 1:
            return f"an object of type `{head}`"
    return f"`{head}{''.join(each.step for each in links[1:])}`"


def _members(value: object) -> Iterable[Member]:
    return members.members_of(value, _MOST_OBJECTS)


def _suspects(roots: list[Member], error: BaseException) -> Iterable[object]:
    """The traceback may show it, which spares the program a second call of its reducers."""
    for frame in failures.frames_of(error):
        code = frame.f_code
        if code.co_argcount and (code.co_name in _REDUCERS or code.co_name == "reduce_tensor"):
            yield frames.local(frame, code.co_varnames[0])
    rehearsal = _Rehearsal()
    try:
        with Ignoring():
            rehearsal.dump([value for _, value in roots])
    except Exception as again:
        if summarize(again) == summarize(error):
            yield rehearsal.latest


class _Nowhere:
    def write(self, _data: object) -> None:
        pass


class _Rehearsal(pickle.Pickler):
    """Pickles to nowhere, and remembers the object that it came to last."""

    latest: object = None

    def __init__(self) -> None:
        super().__init__(_Nowhere())

    def persistent_id(self, value: Any) -> int | None:
        """Passes over what is large, or is sent to a child by means that have effects."""
        self.latest = value
        kind = type(value)
        module = str(kind.__module__)
        if module == "builtins":
            return None
        is_array = module == "numpy" and kind.__name__ == "ndarray" and not value.dtype.hasobject
        is_tensor = any(each.__module__ == "torch._C" for each in kind.__mro__)
        is_shared = module.partition(".")[0] in ("multiprocessing", "socket")
        return 0 if is_array or is_tensor or is_shared else None
