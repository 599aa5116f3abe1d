"""Gives the running program the function bodies that are now in its files.

A file's top level is not run again. Only its imports and definitions of new names are.
"""

from __future__ import annotations

import ast
import gc
import os
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, GeneratorType
from typing import Any

from dapdbg import _runtime, pipeline, session, syntax
from dapdbg.inspector.errors import QueryError, summarize
from dapdbg.stages import old_code

_CO_VARARGS, _CO_VARKEYWORDS, _CO_NEWLOCALS = 0x4, 0x8, 0x2

#: The modification time of each file when it was last applied.
_applied: dict[str, float] = {}


def apply() -> None:
    """Raises QueryError, and changes nothing, if an edited file does not compile."""
    edited = {path: _parse(path) for path in _user_files() if _is_edited(path)}
    if not edited:
        return
    functions, generators = _functions_and_generators()
    frames = [frame for thread, _ in _runtime.threads() for frame in _runtime.frames(thread)]
    frames += filter(None, (each.gi_frame for each in generators))
    for path, (tree, code, time) in edited.items():
        own = [each for each in functions if each.__code__.co_filename == path]
        running = [each for each in frames if each.f_code.co_filename == path]
        known = [*(each.f_code for each in running), *(each.__code__ for each in own)]
        for namespace in {id(each.__globals__): each.__globals__ for each in own}.values():
            _define_new_names(tree, path, namespace)
        _replace_bodies(own, code, _namesakes(known))
        _applied[path] = time
        _runtime.output("console", f"Took the edits to {path}.\n", f"edits {path} {time}")
        changes = old_code.renumber(known, code)
        for frame in running:
            if line := changes.get(id(frame.f_code)):
                _warn_of_old_call(frame, f"{path}:{line}")


def _warn_of_old_call(frame: FrameType, place: str) -> None:
    name = frame.f_code.co_name
    if name == "<module>":
        _warn(f"The change at {place} is not taken: a file's top level is not run again")
    elif pipeline.locate(pipeline.callers(frame.f_back)).boundary is None:
        _warn(f"The change at {place} is not taken by the call of {name} that is under way")


def _user_files() -> set[str]:
    modules = [each for each in list(sys.modules.values()) if issubclass(type(each), type(sys))]
    paths = (object.__getattribute__(module, "__dict__").get("__file__") for module in modules)
    return {
        path
        for path in paths
        if type(path) is str and path.endswith(".py") and _runtime.owner_of(path) == "user"
    }


def _is_edited(path: str) -> bool:
    try:
        return os.path.getmtime(path) > _applied.get(path, session.started_at)
    except OSError:
        return False


def _parse(path: str) -> tuple[ast.Module, CodeType, float]:
    try:
        time = os.path.getmtime(path)
        with open(path, "rb") as file:
            tree = syntax.parse(file.read(), "exec")
        return tree, syntax.build(tree, "exec", path), time
    except SyntaxError as error:
        raise QueryError(f"{path}:{error.lineno} does not compile: {error.msg}") from None
    except (OSError, ValueError) as error:
        raise QueryError(f"cannot take the edits to {path}: {error}") from None


def _functions_and_generators() -> tuple[list[FunctionType], list[Any]]:
    # A job that forks workers often calls `gc.freeze`, which hides objects from `get_objects`.
    is_frozen = gc.get_freeze_count() > 0
    gc.unfreeze()
    try:
        everything = gc.get_objects()
    finally:
        if is_frozen:
            gc.freeze()
    functions = [each for each in everything if type(each) is FunctionType]
    return functions, [each for each in everything if type(each) is GeneratorType]


def _define_new_names(tree: ast.Module, path: str, namespace: dict[str, Any]) -> None:
    for statement in tree.body:
        if any(name not in namespace for name in _names_bound_by(statement)):
            try:
                exec(syntax.build(ast.Module([statement], []), "exec", path), namespace)
            except Exception as error:
                _warn(f"{path}:{statement.lineno} failed: {summarize(error)}")


def _names_bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            bound = [alias.asname or alias.name.partition(".")[0] for alias in names]
            return [name for name in bound if name != "*"]
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        # Any other assignment may be one that the program has yet to reach, and that starts work.
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if not any(
            isinstance(node, ast.Call | ast.Name) for node in ast.walk(value)
        ):
            return [name]
    return []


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


def _replace_bodies(
    functions: list[FunctionType], module: CodeType, namesakes: dict[int, list[CodeType]]
) -> None:
    new: dict[str, list[CodeType]] = {}
    for name, code in _functions_in(module, ""):
        new.setdefault(name, []).append(code)
    old: dict[str, list[FunctionType]] = {}
    for function in functions:
        name = getattr(function.__code__, "co_qualname", function.__qualname__)
        old.setdefault(name, []).append(function)

    for name in old.keys() & new.keys():
        # Lambdas, and a property's getter and setter, share a name and are told apart by order.
        lines = sorted({each.__code__.co_firstlineno for each in old[name]})
        for function in old[name]:
            code = function.__code__
            if code in new[name]:
                continue
            family = namesakes.get(id(code), [])
            if len(family) == len(new[name]):
                successor = new[name][family.index(code)]
            elif len(lines) == len(new[name]):
                successor = new[name][lines.index(code.co_firstlineno)]
            else:
                if not any(_does_the_same(code, each) for each in new[name]):
                    _warn(f"{name} keeps its old code: several functions have that name")
                continue
            if _interface(code) == _interface(successor):
                function.__code__ = successor
            else:
                _warn(f"{name} keeps its old code: its parameters or captured variables changed")


def _functions_in(code: CodeType, prefix: str) -> Iterator[tuple[str, CodeType]]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            name = prefix + inner.co_name
            is_function = inner.co_flags & _CO_NEWLOCALS
            if is_function:
                yield getattr(inner, "co_qualname", name), inner
            yield from _functions_in(inner, name + (".<locals>." if is_function else "."))


def _interface(code: CodeType) -> tuple[object, ...]:
    stars = code.co_flags & (_CO_VARARGS | _CO_VARKEYWORDS)
    return code.co_argcount, code.co_kwonlyargcount, stars, code.co_freevars


def _does_the_same(one: CodeType, other: CodeType) -> bool:
    parts = ("co_code", "co_consts", "co_names")
    return all(getattr(one, part) == getattr(other, part) for part in parts)


def _warn(text: str) -> None:
    _runtime.output("important", f"{text}.\n", text)
