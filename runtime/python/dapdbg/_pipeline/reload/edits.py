"""Gives the running program the function bodies that are now in its files.

A file's top level is not run again. Only its imports and definitions of new names are.
"""

from __future__ import annotations

import ast
import dis
import gc
import os
import sys
from types import CodeType, FrameType, FunctionType, GeneratorType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import process, syntax
from dapdbg._base.errors import QueryError, summarize
from dapdbg._base.frames import callers, owner_of, site_of
from dapdbg._pipeline import positions
from dapdbg._pipeline.reload import bodies, old_code
from dapdbg._state import alterations

#: The modification time of each file when it was last applied.
_applied: dict[str, float] = {}
#: The code of each version that was applied.
_modules: dict[str, list[CodeType]] = {}


def apply(replayed: list[CodeType]) -> None:
    """Raises QueryError, and changes nothing, if an edited file does not compile.

    It also does if code that is about to be `replayed` cannot take its edit, since the old code
    would then fail again under the new text.
    """
    edited = {path: _parse(path) for path in _user_files() if _is_edited(path)}
    if not edited:
        return
    functions, generators = _functions_and_generators()
    frames = [frame for thread, _ in _runtime.threads() for frame in _runtime.frames(thread)]
    frames += filter(
        None, (each.gi_frame for each in generators if each.gi_code.co_filename in edited)
    )
    sites = set(map(site_of, replayed))
    lasting = [
        each.f_code
        for each in frames
        if owner_of(each) == "user" and site_of(each.f_code) not in sites
    ]
    files = [_File(path, *edited[path], functions, frames, lasting) for path in edited]
    for code, why in (refusal for file in files for refusal in file.plan.refusals):
        if site_of(code) in sites:
            raise QueryError(f"{why}. No edit was taken: change it again, or restart the job.")
    for file in files:
        file.take_edits()


class _File:
    def __init__(
        self,
        path: str,
        tree: ast.Module,
        code: CodeType,
        time: float,
        functions: list[FunctionType],
        frames: list[FrameType],
        lasting: list[CodeType],
    ) -> None:
        self._path, self._tree, self._code, self._time = path, tree, code, time
        self._own = [each for each in functions if each.__code__.co_filename == path]
        self._running = [each for each in frames if each.f_code.co_filename == path]
        self._known = [each.f_code for each in self._running]
        self._known += (each.__code__ for each in self._own)
        self.plan = bodies.plan(self._own, code, [*self._known, *_modules.get(path, [])], lasting)

    def take_edits(self) -> None:
        path = self._path
        for namespace in {id(each.__globals__): each.__globals__ for each in self._own}.values():
            _define_new_names(self._tree, path, namespace, _names_to_come(self._running))
        problems = [*self.plan.doubts, *(why for _, why in self.plan.refusals)]
        for function, successor in self.plan.changes:
            try:
                if bodies.has_new_parameters(function.__code__, successor):
                    self._set_defaults(function, successor)
                function.__code__ = successor
            except Exception as error:
                problems.append(f"{successor.co_name} cannot take its edit: {summarize(error)}")
        _applied[path] = self._time
        _modules.setdefault(path, []).append(self._code)
        alterations.note(is_edit=True)
        for problem in dict.fromkeys(problems):
            _warn(problem)
        text = f"Took the {'other ' if problems else ''}edits to {path}.\n"
        _runtime.output("console", text, f"edits {path} {self._time}")
        changes = old_code.renumber(self._known, self._code)
        for frame in self._running:
            _warn_of_old_call(frame, changes.get(id(frame.f_code), []), self._tree)

    def _set_defaults(self, function: FunctionType, successor: CodeType) -> None:
        """They are evaluated anew, in the function's module."""
        (parameters,) = (
            node.args
            for node in ast.walk(self._tree)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and [*node.decorator_list, node][0].lineno == successor.co_firstlineno
        )
        blank = ast.Expression(ast.Lambda(parameters, ast.Constant(None)))
        model = eval(syntax.build(ast.fix_missing_locations(blank), "eval"), function.__globals__)
        function.__defaults__, function.__kwdefaults__ = model.__defaults__, model.__kwdefaults__


def _warn_of_old_call(frame: FrameType, changes: list[old_code.Change], tree: ast.Module) -> None:
    name = frame.f_code.co_name
    if name == "<module>":
        changes = [change for change in changes if not _is_taken(change, tree)]
        why = ": a file's top level is not run again"
    elif positions.locate(callers(frame.f_back)).boundary is None:
        why = f" by the call of {name} that is under way"
    else:
        return  # The stage's next call has the new code.
    if changes:
        _warn(f"The change at {frame.f_code.co_filename}:{changes[0].line} is not taken{why}")


def _is_taken(change: old_code.Change, tree: ast.Module) -> bool:
    """Whether `_define_new_names` covers it. A decorator's line comes before its statement's."""
    statement = next((each for each in tree.body if change.line <= (each.end_lineno or 0)), None)
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    return is_import or bool(statement and change.is_added and _names_bound_by(statement))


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
        return os.path.getmtime(path) > _applied.get(path, process.started_at)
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
    if "t" in sys.abiflags and gc.isenabled():
        gc.collect()  # Without the GIL, a function that nothing refers to lasts until then.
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


def _names_to_come(running: list[FrameType]) -> set[str]:
    """Those that a top level which is under way binds itself, when it gets there."""
    return {
        each.argval
        for frame in running
        if frame.f_code.co_name == "<module>"
        for each in dis.get_instructions(frame.f_code)
        if each.opname in ("STORE_NAME", "STORE_GLOBAL")
    }


def _define_new_names(
    tree: ast.Module, path: str, namespace: dict[str, Any], to_come: set[str]
) -> None:
    for statement in tree.body:
        if any(
            name not in namespace and name not in to_come for name in _names_bound_by(statement)
        ):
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
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
            return [name]
        # Any other assignment may be one that the program has yet to reach, and that starts work.
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if not any(
            isinstance(node, ast.Call | ast.Name) for node in ast.walk(value)
        ):
            return [name]
    return []


def _warn(text: str) -> None:
    _runtime.output("important", f"{text}.\n", text)
