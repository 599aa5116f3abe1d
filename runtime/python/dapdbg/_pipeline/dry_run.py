"""Works out where `dataset[index]` would get its sample, without getting it.

A wrapper's frame is gone by the time that its batch fails, and never was in the parent. So its
`__getitem__` is run on stand-ins, up to the first thing that it asks of another dataset or of a
file. The stand-ins read data and do arithmetic. Nothing is written, no library is called but for
a few pure functions, no loop takes a second turn, and no exception is handled. What depends on
anything else is unknown.
"""

from __future__ import annotations

import builtins
import dis
import inspect
import os
import pathlib
import re
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

from dapdbg import _runtime
from dapdbg._pipeline.datasets import Level, as_index, is_dataset

_MOST_CALLS = 100
_MOST_SHARED_FILES = 4
_PLAIN = (type(None), bool, int, float, str, bytes, range, slice)
_MAPPINGS = (dict, OrderedDict)
_PURE_BUILTINS = "abs bool divmod float int len list max min range round slice str tuple"
_PURE_MODULES = ("math", "_bisect", "bisect")
_PURE_FUNCTIONS = {
    *(f"posixpath.{name}" for name in ("basename", "dirname", "join", "normpath", "splitext")),
    *("posix.fspath", "genericpath.exists", "genericpath.isfile", "torch.is_tensor"),
}
_PATH_MEMBERS = {"joinpath", "name", "parent", "stem", "suffix", "with_name", "with_suffix"}
_TABLE_MEMBERS = {"at", "iat", "iloc", "item", "loc", "shape", "values"}
_LIKE_A_FILE = re.compile(r"\w+://\S+|\S*/\S+\.\w{2,7}")

_straightened: dict[CodeType, CodeType] = {}


def predict(dataset: object, index: int) -> Level | str | None:
    """The next dataset and its index, or the file.

    An answer that other indices get too is not this sample's: it is a file of labels, or comes
    from a branch that was taken on a value that is not known.
    """
    shared: set[str] = set()
    while len(shared) < _MOST_SHARED_FILES:
        run = _Run(shared).of(dataset, index)
        if run.outcome is None or (isinstance(run.outcome, Level) and not run.has_guessed):
            return run.outcome
        others = (_Run(shared).of(dataset, each).outcome for each in {0, 1, index + 1} - {index})
        known = [str(each) for each in others if each is not None]
        if not known or set(known) != {str(run.outcome)}:
            return run.outcome
        if isinstance(run.outcome, Level):
            return None
        shared.add(run.outcome)
    return None


class _Ended(BaseException):
    pass


class _Run:
    def __init__(self, shared_files: set[str]) -> None:
        self.outcome: Level | str | None = None
        #: Whether the code has had a value that is not known, which `is` would take for an object.
        self.has_guessed = False
        #: What the code has assigned, by its owner's id and its name.
        self.assigned: dict[tuple[int, str], Any] = {}
        #: The ids of the containers that a real run may have changed by now.
        self.changed: set[int] = set()
        self._shared_files = shared_files
        self._calls = 0

    def of(self, dataset: object, index: int) -> _Run:
        try:
            self.attribute(dataset, "__getitem__")(index)
        except (_Ended, Exception):
            pass
        return self

    def end(self, outcome: Level | str | None = None) -> NoReturn:
        self.outcome = outcome
        raise _Ended

    def view(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if _package_of(value) == "numpy" and type(value).__name__ != "ndarray":
            return (
                value.item() if isinstance(value, sys.modules["numpy"].generic) else _Opaque(self)
            )
        return _View(self, value)

    def real(self, value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(self.real, value))
        if type(value) is _Opaque:
            self.end()
        value = _real_of(value) if type(value) is _View else value
        return self.end() if id(value) in self.changed else value

    def attribute(self, owner: Any, name: str, after: type | None = None) -> Any:
        """`after` is the class that `super()` starts behind."""
        if (id(owner), name) in self.assigned:
            return self.assigned[id(owner), name]
        is_path, is_table = issubclass(type(owner), pathlib.PurePath), _is_table(owner)
        if is_path and name in ("open", "read_bytes", "read_text"):
            return self.call(None, (_View(self, owner),), {})
        if (
            (is_path and name in _PATH_MEMBERS)
            or (is_table and (name in _TABLE_MEMBERS or name in getattr(owner, "axes", [()])[-1]))
            or (type(owner) in _MAPPINGS and name == "get")
        ):
            found = getattr(owner, name)
            return self._pure(found) if inspect.isroutine(found) else self.view(found)

        if type(owner) in (list, *_MAPPINGS):
            self.changed.add(id(owner))  # By `reverse`, say.
        kinds = type(owner).__mro__
        if after is None:
            found = inspect.getattr_static(owner, name, self)
        else:
            later = (vars(kind) for kind in kinds[kinds.index(after) + 1 :])
            found = next((members[name] for members in later if name in members), self)
        is_member = any(vars(kind).get(name) is found for kind in kinds)
        if is_member and type(found) is property and type(found.fget) is FunctionType:
            return self._call(found.fget, (_View(self, owner),), {})
        if is_member and type(found) is FunctionType:
            return lambda *given, **named: self._call(found, (_View(self, owner), *given), named)
        return _Opaque(self) if found is self or (is_member and _binds(found)) else self.view(found)

    def call(self, function: Any, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if _is_pure(function):
            return self._pure(function)(*given, **named)
        for value in (*given, *named.values()):
            value = _real_of(value) if type(value) is _View else value
            is_named = type(value) is str or issubclass(type(value), pathlib.PurePath)
            is_own = is_named and str(value) not in self._shared_files
            if is_own and (_LIKE_A_FILE.fullmatch(str(value)) or os.path.isfile(value)):
                self.end(str(value))
        is_python = type(function) is FunctionType
        if is_python and _runtime.owner_of(function.__code__.co_filename) == "user":
            return self._call(function, given, named)
        for value in given:  # It may be `shuffle`.
            if type(value) is list:
                value[:] = [_Opaque(self)] * len(value)
            elif type(value) is _View and type(_real_of(value)) is list:
                self.changed.add(id(_real_of(value)))
        self.has_guessed = True
        return _Opaque(self)

    def _pure(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*given: Any, **named: Any) -> Any:
            if named:  # Such as `key`, which would be called.
                self.end()
            return self.view(function(*map(self._data, given)))

        return call

    def _data(self, value: Any) -> Any:
        """For a function that is real, and would run the methods of any other object."""
        value = self.real(value)
        is_path = issubclass(type(value), pathlib.PurePath)
        if not (is_path or _is_table(value) or type(value) in (*_PLAIN, list, tuple)):
            self.end()
        return value

    def _call(self, function: FunctionType, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        self._calls += 1
        if self._calls > _MOST_CALLS:
            self.end()
        code = _straighten(function.__code__)
        names = {name: self._global(function, name) for name in _names_in(code)}
        names["__builtins__"] = {"__import__": lambda *_how: _Opaque(self)}
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        if "__class__" in cells:
            kind = cells["__class__"].cell_contents
            names["super"] = lambda *_explicit: _Super(self, _real_of(given[0]), kind)
        closure = tuple(CellType(self.view(cell.cell_contents)) for cell in cells.values())
        defaults = tuple(map(self.view, function.__defaults__ or ()))
        copy = FunctionType(code, names, None, defaults, closure)
        keywords = function.__kwdefaults__ or {}
        copy.__kwdefaults__ = {name: self.view(value) for name, value in keywords.items()}
        return copy(*given, **named)

    def _global(self, function: FunctionType, name: str) -> Any:
        if name in function.__globals__:
            return self.view(function.__globals__[name])
        if name == "isinstance":
            return lambda value, kinds: _is_instance(self.real(value), self.real(kinds))
        if name in _PURE_BUILTINS.split():
            return getattr(builtins, name)  # They take stand-ins as they are.
        return _Opaque(self)


class _Opaque:
    """A value that only a real run could know. It may be passed around, but not decided on."""

    __slots__ = ("_run",)

    def __init__(self, run: _Run) -> None:
        object.__setattr__(self, "_run", run)

    def __call__(self, *given: Any, **named: Any) -> Any:
        return _run_of(self).call(None, given, named)

    def __getattribute__(self, name: str) -> Any:
        return self

    def _ignore(self, *_given: object) -> _Opaque:
        _run_of(self).has_guessed = True
        return _Opaque(_run_of(self))

    def _refuse(self, *_given: object) -> Any:
        _run_of(self).end()

    __setattr__ = __setitem__ = __getitem__ = __enter__ = _ignore  # type: ignore[assignment, misc]
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _ignore
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __rtruediv__ = _ignore
    __bool__ = __index__ = __int__ = __iter__ = __len__ = __contains__ = _refuse
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __str__ = __format__ = _refuse

    def __exit__(self, *_exception: object) -> None:
        pass


class _View(_Opaque):
    """An object of the program's, to be read."""

    __slots__ = ("_real",)

    def __init__(self, run: _Run, real: object) -> None:
        object.__setattr__(self, "_run", run)
        object.__setattr__(self, "_real", real)

    def __getattribute__(self, name: str) -> Any:
        return _run_of(self).attribute(_real_of(self), name)

    def __setattr__(self, name: str, value: object) -> None:  # type: ignore[override]
        _run_of(self).assigned[id(_real_of(self)), name] = value

    def __setitem__(self, _key: object, _value: object) -> None:  # type: ignore[override]
        _run_of(self).changed.add(id(_real_of(self)))

    def __call__(self, *given: Any, **named: Any) -> Any:
        return _run_of(self).call(_real_of(self), given, named)

    def __getitem__(self, key: Any) -> Any:  # type: ignore[override]
        run = _run_of(self)
        if _is_container(real := run.real(self)):
            return run.view(real[run._data(key)])
        if is_dataset(real):
            index = as_index(run._data(key))
            run.end(None if index is None else Level(real, index))
        return _Opaque._ignore(self)

    def __len__(self) -> int:  # type: ignore[override]
        run, real = _run_of(self), _real_of(self)
        return len(real) if _is_container(real) else int(run.attribute(real, "__len__")())

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        return map(_run_of(self).view, _run_of(self)._data(self))

    def __bool__(self) -> bool:  # type: ignore[override]
        real = _real_of(self)
        if type(real) in (list, tuple, dict):
            return bool(real)
        kind = type(real)
        return not (hasattr(kind, "__bool__") or hasattr(kind, "__len__")) or _run_of(self).end()

    def __contains__(self, key: object) -> bool:  # type: ignore[override]
        run, real = _run_of(self), _real_of(self)
        return run._data(key) in real if type(real) in (list, tuple, dict, set) else run.end()

    def __index__(self) -> int:  # type: ignore[override]
        return int(_run_of(self)._data(self))

    def __truediv__(self, part: object) -> Any:  # type: ignore[override]
        run, real = _run_of(self), _real_of(self)
        is_path = issubclass(type(real), pathlib.PurePath)
        return run.view(real / run._data(part)) if is_path else _Opaque(run)

    def __format__(self, _spec: str = "") -> str:  # type: ignore[override]
        real = _real_of(self)
        return str(real) if issubclass(type(real), pathlib.PurePath) else _run_of(self).end()

    __int__, __str__ = __index__, __format__  # type: ignore[assignment]


class _Super:
    def __init__(self, run: _Run, instance: object, after: type) -> None:
        self.find = lambda name: run.attribute(instance, name, after)

    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(self, "find")(name)


def _run_of(stand_in: _Opaque) -> _Run:
    run: _Run = object.__getattribute__(stand_in, "_run")
    return run


def _real_of(view: _View) -> Any:
    return object.__getattribute__(view, "_real")


def _package_of(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


def _is_table(value: Any) -> bool:
    package = _package_of(value)
    if package == "torch":
        return type(value) is sys.modules["torch"].Tensor and value.is_cpu
    return package in ("numpy", "pandas") and not issubclass(type(value), type | ModuleType)


def _is_container(value: object) -> bool:
    return type(value) in (list, *_MAPPINGS) or issubclass(type(value), tuple) or _is_table(value)


def _binds(member: object) -> bool:
    return hasattr(type(member), "__get__")


def _is_pure(function: Any) -> bool:
    if type(function) not in (FunctionType, type(len), MethodType):
        return function is pathlib.Path
    name = f"{function.__module__}.{function.__name__}"
    return name in _PURE_FUNCTIONS or (
        function.__module__ in _PURE_MODULES and "insort" not in name
    )


def _is_instance(value: object, kinds: Any) -> bool:
    return issubclass(type(value), kinds)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if type(each) is CodeType)
    return set(code.co_names).union(*inner)


def _straighten(code: CodeType) -> CodeType:
    """Each jump backwards raises instead, and nothing handles that, so the code is sure to end."""
    if code not in _straightened:
        instructions = bytearray(code.co_code)
        for each in dis.get_instructions(code):
            goes_back = each.opcode in (*dis.hasjrel, *dis.hasjabs) and each.argval <= each.offset
            if goes_back or each.opname == "SETUP_WITH":
                instructions[each.offset : each.offset + 2] = dis.opmap["RAISE_VARARGS"], 0
            elif each.opname in ("SETUP_FINALLY", "POP_BLOCK"):  # How 3.10 sets up a handler.
                instructions[each.offset : each.offset + 2] = dis.opmap["NOP"], 0
        constants = (_straighten(c) if type(c) is CodeType else c for c in code.co_consts)
        changes: dict[str, Any] = {"co_exceptiontable": b""} if sys.version_info >= (3, 11) else {}
        _straightened[code] = code.replace(
            co_code=bytes(instructions),
            co_consts=tuple(constants),
            co_filename="<dapdbg dry run>",
            **changes,
        )
    return _straightened[code]
