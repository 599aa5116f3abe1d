"""Renames one thing in a library that is loaded, as a new version of it might."""

import sys
from types import CodeType, FunctionType

_IMMUTABLE = 1 << 8


def rename(module, path, kind, name):
    """`kind` is "attribute" for the path itself, or else says what `name` is inside it."""
    outer, *nested = path.split(".<locals>.")
    owner = sys.modules[module]
    *between, last = outer.split(".")
    for step in between:
        owner = getattr(owner, step)
    if kind == "attribute" and not nested:
        _rename_attribute(owner, last)
        _rename_uses(sys.modules[module], last)
    elif kind == "field":
        for base in getattr(owner, last).__mro__[:-1]:
            vars(base).get("__dataclass_fields__", {}).pop(name, None)
            if name in vars(base):
                _rename_attribute(base, name)
            _rename_uses(base, name)
    else:
        function = getattr(owner, last)
        function = getattr(function, "__func__", function)
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        function.__code__ = _rewritten(
            function.__code__,
            nested[-1] if kind == "attribute" else name,
            ["co_name"] if kind == "attribute" else ["co_varnames", "co_cellvars", "co_freevars"],
        )


def _rename_attribute(owner, name):
    for each in getattr(owner, "__mro__", [owner, object])[:-1]:
        if name in vars(each) and not (isinstance(each, type) and each.__flags__ & _IMMUTABLE):
            setattr(each, f"{name}_2", vars(each)[name])
            delattr(each, name)


def _rename_uses(owner, name):
    home = getattr(owner, "__module__", owner.__name__)
    for member in list(vars(owner).values()):
        member = member.__func__ if type(member) in (staticmethod, classmethod) else member
        while type(member) is FunctionType and hasattr(member, "__wrapped__"):
            member = member.__wrapped__
        if type(member) is FunctionType and member.__globals__.get("__name__") == home:
            member.__code__ = _rewritten(member.__code__, name, ["co_names"])
        elif issubclass(type(member), type) and member.__module__ == owner.__name__:
            _rename_uses(member, name)


def _rewritten(code, name, tables):
    def renamed(names):
        if isinstance(names, str):
            return f"{name}_2" if names == name else names
        return tuple(map(renamed, names))

    constants = (_rewritten(c, name, tables) if type(c) is CodeType else c for c in code.co_consts)
    changes = {table: renamed(getattr(code, table)) for table in tables}
    return code.replace(co_consts=tuple(constants), **changes)
