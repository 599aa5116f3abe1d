"""Gives each live function of an edited file its new code, where it is clear which that is."""

from __future__ import annotations

from collections.abc import Iterator
from types import CodeType, FunctionType

from dapdbg._base import syntax
from dapdbg._pipeline.reload.old_code import work_of

_CO_VARARGS, _CO_VARKEYWORDS, _CO_NEWLOCALS = 0x4, 0x8, 0x2


class Plan:
    """What would become of one file's functions. Nothing changes until `apply`."""

    def __init__(self) -> None:
        self.changes: list[tuple[FunctionType, CodeType]] = []
        #: The code that cannot take its edit, and a sentence that says why.
        self.refusals: list[tuple[CodeType, str]] = []
        #: Sentences on functions that may or may not have been edited.
        self.doubts: list[str] = []


def plan(
    functions: list[FunctionType], module: CodeType, known: list[CodeType], running: list[CodeType]
) -> Plan:
    """`known` is whatever older code of the file is at hand. `running` code is never replaced."""
    found = Plan()
    new: dict[str, list[CodeType]] = {}
    for name, code in _functions_in(module, ""):
        new.setdefault(name, []).append(code)
    old: dict[str, list[FunctionType]] = {}
    for function in functions:
        old.setdefault(_name_of(function, list(new)), []).append(function)

    namesakes = _namesakes(known)
    for name in old.keys() & new.keys():
        codes = {id(each.__code__): each.__code__ for each in old[name]}
        live = sorted(set(codes.values()), key=lambda code: code.co_firstlineno)
        is_ordered = len({code.co_firstlineno for code in live}) == len(live)
        successors = {
            key: _successor(code, namesakes.get(key, live if is_ordered else []), new[name])
            for key, code in codes.items()
        }
        for function in old[name]:
            code = function.__code__
            if (successor := successors[id(code)]) is None:
                found.doubts.append(f"{name} keeps its old code: several functions have that name")
            elif why := _obstacle(function, successor, running):
                found.refusals.append((code, f"{name} cannot take its edit: {why}"))
            elif successor != code:
                found.changes.append((function, successor))
    return found


def has_new_parameters(code: CodeType, successor: CodeType) -> bool:
    return _parameters(code) != _parameters(successor)


def _obstacle(function: FunctionType, successor: CodeType, running: list[CodeType]) -> str:
    code = function.__code__
    if code.co_freevars != successor.co_freevars:
        return "it captures other variables now, and a first `super()` counts as one"
    if not has_new_parameters(code, successor):
        return ""
    if "<" in getattr(code, "co_qualname", function.__qualname__):
        return "its parameters changed, and it is a lambda or a nested function"
    for caller in running:
        if code.co_name in caller.co_names and caller.co_name != "<module>":
            return f"its parameters changed, and {caller.co_name}, which calls it, is under way"
    return ""


def _successor(code: CodeType, family: list[CodeType], news: list[CodeType]) -> CodeType | None:
    """Lambdas, and a property's getter and setter, share a name.

    They are told apart by their order, unless one of them has moved to another's place.
    """
    now = [work_of(each) for each in news]
    if len(family) == len(news):
        was = [work_of(each) for each in family]
        changed = [at for at in range(len(was)) if was[at] != now[at]]
        if not any(was[one] == now[other] for one in changed for other in changed):
            return news[family.index(code)]
    work = work_of(code)
    return news[now.index(work)] if work in now else None


def _name_of(function: FunctionType, names: list[str]) -> str:
    code = function.__code__
    name: str = getattr(code, "co_qualname", function.__qualname__)
    if name.rpartition(".")[2] == code.co_name:
        return name
    # 3.10's code has no qualified name, and `functools.wraps` has changed the function's.
    fitting = [each for each in names if each.rpartition(".")[2] == code.co_name]
    return fitting[0] if len(fitting) == 1 else ""


def _namesakes(known: list[CodeType]) -> dict[int, list[CodeType]]:
    """By a code's id: it and those of its name that its parent defines, live or not."""
    found: dict[int, list[CodeType]] = {}
    for parent in (each for root in known for each in syntax.with_nested(root)):
        families: dict[str, list[CodeType]] = {}
        for code in parent.co_consts:
            if isinstance(code, CodeType):
                found[id(code)] = families.setdefault(code.co_name, [])
                found[id(code)].append(code)
    return found


def _functions_in(code: CodeType, prefix: str) -> Iterator[tuple[str, CodeType]]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            name = prefix + inner.co_name
            is_function = inner.co_flags & _CO_NEWLOCALS
            if is_function:
                yield getattr(inner, "co_qualname", name), inner
            yield from _functions_in(inner, name + (".<locals>." if is_function else "."))


def _parameters(code: CodeType) -> tuple[object, ...]:
    stars = code.co_flags & (_CO_VARARGS | _CO_VARKEYWORDS)
    return code.co_argcount, code.co_kwonlyargcount, stars
