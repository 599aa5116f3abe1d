"""Finds the parts of a library that an integration relies on, and checks them."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

_MISSING = object()


class UnmetNeedError(Exception):
    """The library is not as the integration expects. The message says how."""


class Need:
    """An attribute of a module, and the names inside it that are used.

    `path` is a qualified name, such as `Class.method` or `function.<locals>.inner`. `parameters`
    are a function's first, in order. `variables` are read from its frames. `fields` are attributes
    of a class's instances.
    """

    def __init__(
        self,
        module: str,
        path: str,
        parameters: tuple[str, ...] = (),
        variables: tuple[str, ...] = (),
        fields: tuple[str, ...] = (),
    ) -> None:
        self.module = module
        self.path = path
        self.parameters = parameters
        self.variables = variables
        self.fields = fields

    def __str__(self) -> str:
        return f"{self.module}.{self.path}"

    def find(self) -> Any:
        """Raises UnmetNeedError. For a nested function, it gives the code."""
        if (found := look_up(self.module, self.path)) is _MISSING:
            raise UnmetNeedError(f"there is no {self}")
        if self.parameters or self.variables:
            self._check_function(found)
        for name in self.fields:
            if not _has_field(found, name):
                raise UnmetNeedError(f"{self} has no attribute `{name}`")
        return found

    def _check_function(self, function: object) -> None:
        if (code := code_of(function)) is None:
            raise UnmetNeedError(f"{self} is not a Python function")
        taken = code.co_varnames[: code.co_argcount]
        for place, name in enumerate(self.parameters):
            if taken[place : place + 1] != (name,):
                raise UnmetNeedError(f"parameter {place + 1} of {self} is not `{name}`")
        has = {
            name
            for each in with_comprehensions(code)
            for name in each.co_varnames + each.co_cellvars + each.co_freevars
        }
        for name in self.variables:
            if name not in has:
                raise UnmetNeedError(f"{self} has no variable `{name}`")


def exists(module: str, path: str) -> bool:
    return look_up(module, path) is not _MISSING


def look_up(module: str, path: str) -> Any:
    """Runs no code of the library's: no descriptor, and no lazy module's `__getattr__`."""
    found: Any = sys.modules.get(module, _MISSING)
    outer, *nested = path.split(".<locals>.")
    for name in filter(None, outer.split(".")):
        owners = found.__mro__ if isinstance(found, type) else [found]
        spaces = (getattr(owner, "__dict__", {}) for owner in owners)
        found = next((space[name] for space in spaces if name in space), _MISSING)
        if isinstance(found, staticmethod | classmethod):
            found = found.__func__
    for name in nested:
        found = next((each for each in _inner(code_of(found)) if each.co_name == name), _MISSING)
    return found


def code_of(function: Any) -> CodeType | None:
    """The code under any decorators."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", function)
    return code if type(code) is type(code_of.__code__) else None


def with_comprehensions(code: CodeType) -> list[CodeType]:
    """Before 3.12, a list comprehension has a frame of its own."""
    return [code, *(each for each in _inner(code) if each.co_name == "<listcomp>")]


def _inner(code: CodeType | None) -> Iterator[CodeType]:
    return (each for each in (code.co_consts if code else ()) if hasattr(each, "co_consts"))


def _has_field(kind: Any, name: str) -> bool:
    """No instance is at hand, so it is enough that a method uses the name."""
    if hasattr(kind, name) or name in getattr(kind, "__dataclass_fields__", ()):
        return True
    members = (each for base in getattr(kind, "__mro__", ()) for each in vars(base).values())
    codes = (code_of(each) for each in members if isinstance(each, type(_has_field)))
    return any(code and name in code.co_names for code in codes)
