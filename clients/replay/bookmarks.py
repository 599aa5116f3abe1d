"""Reads a recording's bookmarks, as protocol/link/bookmark.hpp lays them out."""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_HEADER = struct.Struct("<QQqqIIIi")
_NUMBERS = {b"i": "<i", b"q": "<q", b"d": "<d", b"b": "<?"}


@dataclass(frozen=True)
class Bookmark:
    pid: int
    order: int
    count: int
    number: int
    #: Its role, whose it is, and what its state is of.
    facts: dict[str, Any]
    state: bytes
    input: bytes

    def generators(self) -> list[dict[str, str]]:
        """A state is empty for one whose numbers could not be read."""
        state = io.BytesIO(self.state)
        return [
            {"path": each["path"], "kind": each["kind"], "state": state.read(each["size"]).hex()}
            for each in self.facts["generators"]
        ]

    def given(self) -> Any:
        """The input, in the form of runtime/python/dapdbg/_pipeline/recorded/values.py."""
        return _read_value(io.BytesIO(self.input))


def read(blob: bytes) -> list[Bookmark]:
    """The latest of each process first. Raises ValueError or `struct.error`."""
    return sorted(_each_in(io.BytesIO(blob)), key=lambda each: -each.order)


def _each_in(stream: io.BytesIO) -> Iterator[Bookmark]:
    while header := stream.read(_HEADER.size):
        order, _, count, number, *sizes, pid = _HEADER.unpack(header)
        description, state, given = map(stream.read, sizes)
        yield Bookmark(pid, order, count, number, dict(json.loads(description)), state, given)


def _read_value(stream: io.BytesIO) -> Any:
    def number(layout: str) -> Any:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))[0]

    match tag := stream.read(1):
        case b"n":
            stream.read(1)
            return None
        case b"s":
            return stream.read(number("<I")).decode()
        case b"l" | b"t":
            items = [_read_value(stream) for _ in range(number("<I"))]
            return items if tag == b"l" else {"tuple": items}
    return number(_NUMBERS[tag])
