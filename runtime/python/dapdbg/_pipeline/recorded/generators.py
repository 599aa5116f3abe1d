"""Random generators as plain numbers: where in memory they keep them, and how to put them back.

No offset is assumed. A spare generator is given marked numbers through its public interface, and
its memory is searched for them. A library that keeps them in another way is left out.
"""

from __future__ import annotations

import math
import struct
import sys
from functools import cache

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    #: One tuple of numbers for each part of a state.
    Numbers = list[tuple[Any, ...]]

_WORDS = tuple(range(0x51ED0001, 0x51ED0001 + 624))
#: More than PyTorch's generator takes.
_MOST_BYTES = 2700


class Part:
    def __init__(self, layout: str, marks: tuple[Any, ...], attribute: str = "") -> None:
        #: For `struct`, with the padding that a C compiler adds.
        self.layout = layout
        self.size = struct.calcsize(layout)
        self.marks = marks
        #: If it is not in the generator's memory: its attribute, which is a float or None.
        self.attribute = attribute


class Kind:
    def __init__(
        self, module: str, name: str, parts: tuple[Part, ...], put: Callable[[Any, Numbers], None]
    ) -> None:
        self.module, self.name, self.parts, self.put = module, name, parts, put


def _put_python(generator: Any, numbers: Numbers) -> None:
    (position, *words), (gauss,) = numbers
    generator.setstate((3, (*words, position), None if math.isnan(gauss) else gauss))


def _put_twister(generator: Any, numbers: Numbers) -> None:
    ((*words, position),) = numbers
    if not 0 <= position <= len(words):  # NumPy would read out of bounds.
        raise ValueError("invalid state")
    generator.state = {**generator.state, "state": {"key": words, "pos": position}}


def _put_pcg(generator: Any, numbers: Numbers) -> None:
    (low, high, step_low, step_high), (has_spare, spare) = numbers
    state = {"state": high << 64 | low, "inc": step_high << 64 | step_low}
    generator.state = {
        **generator.state,
        "state": state,
        "has_uint32": has_spare,
        "uinteger": spare,
    }


def _put_gauss(generator: Any, numbers: Numbers) -> None:
    ((has_gauss, gauss),) = numbers
    generator.set_state(
        {**generator.get_state(legacy=False), "has_gauss": has_gauss, "gauss": gauss}
    )


def _put_torch(generator: Any, numbers: Numbers) -> None:
    (seed, left, is_seeded, position, *words), (single, has_single, double, has_double) = numbers
    twister = struct.pack("<QiiQ624Q", seed, left, is_seeded, position, *words)
    normals = struct.pack("<8xd8xi4xf?3x", double, has_double, single, has_single)
    torch = sys.modules["torch"]
    generator.set_state(torch.frombuffer(bytearray(twister + normals), dtype=torch.uint8))


_PCG = Part("<4Q", _WORDS[:4]), Part("<iI", (1, _WORDS[5]))
_PYTHON = Part("<i624I", (617, *_WORDS)), Part("<d", (0.375,), "gauss_next")
_TORCH = Part("<Qi?3xI624I", (_WORDS[7], 8, True, 617, *_WORDS))
KINDS = {
    f"{kind.module}.{kind.name}": kind
    for kind in (
        Kind("random", "Random", _PYTHON, _put_python),
        Kind("numpy.random", "MT19937", (Part("<624Ii", (*_WORDS, 617)),), _put_twister),
        Kind("numpy.random", "PCG64", _PCG, _put_pcg),
        Kind("numpy.random", "PCG64DXSM", _PCG, _put_pcg),
        Kind("numpy.random", "RandomState", (Part("<i4xd", (1, 0.375)),), _put_gauss),
        Kind(
            "torch", "Generator", (_TORCH, Part("<f?3xd?", (0.375, True, 0.625, True))), _put_torch
        ),
    )
}


def names_in(module: str) -> dict[str, Any]:
    """Not by `vars`, which would load a lazy module. A program may also have put None there."""
    found = sys.modules.get(module)
    is_module = issubclass(type(found), type(sys))
    return object.__getattribute__(found, "__dict__") if is_module else {}


def known_types() -> dict[type, str]:
    """Those of the libraries that are loaded, each with its key in `KINDS`."""
    found = {key: names_in(it.module).get(it.name) for key, it in KINDS.items()}
    return {kind: key for key, kind in found.items() if kind is not None}


class Generator:
    def __init__(self, path: str, kind: str, value: Any) -> None:
        #: How the program reaches it, such as `numpy.random` or `dataset.transform.rng`.
        self.path = path
        self.kind = kind
        self.value = value

    def pieces(self) -> list[tuple[object, int | str, int]]:
        """For a `Bookmarker`. Empty if its memory is not laid out as expected."""
        kind = KINDS[self.kind]
        start = _address_of(self.value)
        return [
            (self.value, part.attribute or start + offset, part.size)
            for part, offset in zip(kind.parts, _offsets_in(kind), strict=False)
        ]

    def state(self) -> bytes:
        """As a bookmark would have it."""

        def read(where: int | str, size: int) -> bytes:
            if isinstance(where, int):
                start = where - _address_of(self.value)
                return _memory_of(self.value)[start : start + size]
            number = getattr(self.value, where)
            return struct.pack("<d", math.nan if number is None else number)

        return b"".join(read(where, size) for _, where, size in self.pieces())

    def restore(self, state: bytes) -> None:
        """The state may be anybody's, so it goes in through the library's own checks."""
        kind, numbers = KINDS[self.kind], []
        for part in kind.parts:
            numbers.append(struct.unpack_from(part.layout, state))
            state = state[part.size :]
        kind.put(self.value, numbers)


def prepare(keys: Iterable[str]) -> None:
    """Searches now, so that no forked worker has to."""
    for key in keys:
        _offsets_in(KINDS[key])


@cache
def _offsets_in(kind: Kind) -> tuple[int, ...]:
    make = getattr(sys.modules[kind.module], kind.name)
    try:
        spare = make() if kind.module == "torch" else make(0)
        kind.put(spare, [part.marks for part in kind.parts])
        memory = _memory_of(spare)
        return tuple(0 if part.attribute else _find(part, memory) for part in kind.parts)
    except (OSError, ValueError, TypeError, RuntimeError, AttributeError, struct.error):
        return ()


def _find(part: Part, memory: bytes) -> int:
    first, offset = struct.pack(part.layout, *part.marks)[:4], -1
    while True:
        offset = memory.index(first, offset + 1)
        if struct.unpack_from(part.layout, memory, offset) == part.marks:
            return offset


def _address_of(generator: Any) -> int:
    if type(generator).__module__.startswith("torch"):
        return int(generator._cdata)
    return id(generator) + object.__basicsize__


def _memory_of(generator: Any) -> bytes:
    if type(generator).__module__.startswith("torch"):
        return _runtime.read_memory(generator._cdata, _MOST_BYTES)
    return _runtime.bytes_of(generator)
