"""The random number generators that a dataset can draw from, each with a name for the user."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, GeneratorType, ModuleType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames, members, syntax
from dapdbg._base.members import Member, Trail

_MOST_OBJECTS = 5000
_MOST_ITEMS = 32
#: How many words of a generator's output are searched for a later state. The first mostly does.
_SEARCHES = (1 << 12, 1 << 20)
_PROBE = 4
#: Their streams give all workers one seed on purpose, to agree on the order that they share out.
_SHARING = ("datasets.", "torchdata.", "torch.utils.data.datapipes.", "webdataset.")


class Generator:
    """One of the program's generators. Nothing here draws from it."""

    def __init__(self, name: str, source: Any) -> None:
        self.name = name
        self.source = source

    def state(self) -> Any:
        raise NotImplementedError

    def follows(self, earlier: Any, later: Any) -> bool:
        """Whether draws alone are known to lead from one state to the other, with no new seed."""
        probe = self._output(later, _PROBE)
        return any(probe in self._output(earlier, count) for count in _SEARCHES)

    def _output(self, state: Any, words: int) -> bytes:
        raise NotImplementedError


class _Python(Generator):
    def state(self) -> Any:
        return random.Random.getstate(self.source)

    def _output(self, state: Any, words: int) -> bytes:
        copy = random.Random(0)
        copy.setstate(state)
        return copy.randbytes(4 * words)


class _NumPy(Generator):
    def _bits(self) -> Any:
        return getattr(self.source, "_bit_generator", self.source)

    def state(self) -> Any:
        return self._bits().state

    def follows(self, earlier: Any, later: Any) -> bool:
        if "inc" in earlier["state"]:  # PCG's seed sets it, and no draw changes it.
            return bool(earlier["state"]["inc"] == later["state"]["inc"])
        return super().follows(earlier, later)

    def _output(self, state: Any, words: int) -> bytes:
        copy = type(self._bits())(0)
        copy.state = state
        return bytes(copy.random_raw(words))


class _Torch(Generator):
    def state(self) -> Any:
        return self.source.initial_seed(), bytes(self.source.get_state().tolist())

    def follows(self, earlier: Any, later: Any) -> bool:
        return bool(earlier[0] == later[0])


def find(roots: Iterable[object]) -> list[Generator]:
    """The global ones, and those that the roots hold or that their code names."""
    named = [("`random`", vars(random).get("_inst"))]
    if mtrand := sys.modules.get("numpy.random.mtrand"):
        named.append(("`numpy.random`", mtrand._rand))
    if torch := sys.modules.get("torch"):
        named.append(("`torch.default_generator`", torch.default_generator))
    for trail in members.search((("", root) for root in roots), _members, _MOST_OBJECTS):
        if _kind_of(trail.value) and not any(trail.value is known for _, known in named):
            named.append((_name(trail), trail.value))
    return [kind(name, source) for name, source in named if (kind := _kind_of(source))]


def _kind_of(value: Any) -> type[Generator] | None:
    kind = type(value)
    if issubclass(kind, random.Random):
        return None if issubclass(kind, random.SystemRandom) else _Python
    numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
    if numpy and issubclass(kind, numpy.Generator | numpy.RandomState | numpy.BitGenerator):
        bits = getattr(value, "_bit_generator", value)
        return _NumPy if type(bits).__module__.startswith("numpy.") else None
    return _Torch if torch and kind is torch.Generator and value.device.type == "cpu" else None


def _members(value: Any) -> Iterator[Member]:
    kind = type(value)
    if _kind_of(value):
        return
    if kind is FunctionType:
        if _is_users(value.__code__):
            yield from _named_by(value)
    elif kind is GeneratorType:
        if value.gi_frame is not None and _is_users(value.gi_code):
            yield from frames.read_locals(value.gi_frame).items()
    elif issubclass(kind, type):
        for base in value.__mro__:
            if _runtime.owner_of(_file_of(sys.modules.get(base.__module__))) == "user":
                for name, member in list(vars(base).items()):
                    is_wrapped = type(member) in (staticmethod, classmethod)
                    yield f".{name}", member.__func__ if is_wrapped else member
    else:
        is_sharing = f"{kind.__module__}.".startswith(_SHARING)
        for step, member in members.members_of(value, _MOST_ITEMS):
            if not (is_sharing and _kind_of(member)):
                yield step, member
        yield ".__class__", kind


def _named_by(function: FunctionType) -> Iterator[Member]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            continue
    parameters = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(parameters, reversed(function.__defaults__ or ()), strict=False)
    names = sorted({name for each in syntax.with_nested(code) for name in each.co_names})
    for name in names:
        value = function.__globals__.get(name)
        if type(value) is not ModuleType:
            yield name, value
        elif _runtime.owner_of(_file_of(value)) == "user":
            yield from ((f"{name}.{each}", vars(value).get(each)) for each in names)


def _is_users(code: CodeType) -> bool:
    return _runtime.owner_of(code.co_filename) == "user"


def _file_of(module: ModuleType | None) -> str:
    """For one that is built in, a library's."""
    if module is not None and module.__name__ == "__main__":
        return str(vars(module).get("__file__") or "<string>")
    return str(getattr(module, "__dict__", {}).get("__file__") or random.__file__)


def _name(trail: Trail) -> str:
    """As the code that holds it spells it, such as "`self.rng` in Noise"."""
    path = trail.step
    while trail.holder is not None and path.startswith("["):
        trail = trail.holder
        path = trail.step + path
    holder = trail.holder.value if trail.holder else None
    if type(holder) in (FunctionType, GeneratorType):
        return f"`{path}` in {holder.__qualname__}"  # type: ignore[union-attr]
    if issubclass(type(holder), type):
        return f"`{holder.__name__}{path}`"  # type: ignore[union-attr]
    return f"`self{path}` in {type(holder).__name__}"
