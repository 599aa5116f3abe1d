"""Runs what the user types, as if it stood in the stopped frame."""

from __future__ import annotations

import _ast
import sys

from dapdbg._base import frames, syntax
from dapdbg._base.errors import QueryError
from dapdbg._inspector import pipeline_view, stops
from dapdbg._state import alterations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Coroutine
    from types import CodeType, FrameType
    from typing import Any

#: What a statement evaluates to.
NO_VALUE = object()

_CO_COROUTINE = 0x80
_MISSING = object()
_PIPELINE = {"pipeline", "__pipeline__"}


class Console:
    """Evaluates in a frame, or with none in the globals of `__main__`."""

    def __init__(
        self, thread: int, frame: FrameType | None, variables: dict[str, object] | None = None
    ) -> None:
        """`variables` are those of a call that has no frame any more."""
        self.frame = frame
        self._variables = variables or {}
        self._globals = _main_globals() if frame is None else frame.f_globals
        self._thread = thread
        self._stop = stops.parked.get(thread)

    @classmethod
    def at(cls, thread: int, depth: int) -> Console:
        if depth < 0:
            return cls(thread, None)
        entry = stops.entry_at(thread, depth)
        return cls(thread, entry.frame, entry.variables)

    def namespace(self, *trees: Any) -> dict[str, Any]:
        """Every name in view. It is one dict, so that a comprehension or a lambda sees them all.

        At the top level it is the module's own, unless `trees` need a name of ours.
        """
        exception = self._stop and self._stop.exception
        frame = self.frame
        is_module = frame is None or not (frames.is_function(frame) or frame.f_code.co_varnames)
        used = {node.id for tree in trees for node in syntax.walk(tree) if type(node) is _ast.Name}
        needs_ours = (
            exception is not None or self._variables or (used & _PIPELINE) - {*self._globals}
        )
        if is_module and not needs_ours and (frame is None or frame.f_locals is self._globals):
            return self._globals
        names = (
            {**self._globals, **self._variables} if frame is None else frames.namespace_of(frame)
        )
        for name, builtin in self._introspection().items():
            names.setdefault(name, builtin)
        if exception is not None:
            names["__exception__"] = exception
        names["__pipeline__"] = pipeline_view.Pipeline(self._thread)
        names.setdefault("pipeline", names["__pipeline__"])
        return names

    def evaluate(self, expression: str) -> object:
        return self._execute([], self._parse(expression.strip(), "eval").body)

    def compile(self, expression: str) -> tuple[CodeType, dict[str, Any]]:
        """For `eval`, later."""
        if not expression.strip():
            raise QueryError("`%debug` needs a call, as in `%debug dataset[4711]`")
        tree = self._parse(expression.strip(), "eval")
        return syntax.build(tree, "eval"), self.namespace(tree)

    def run(self, source: str) -> object:
        """Runs statements. If the last is an expression, returns its value."""
        statements = self._parse(_dedent(source), "exec").body
        if not statements or not isinstance(statements[-1], _ast.Expr):
            return self._execute(statements, None)
        return self._execute(statements[:-1], statements[-1].value)

    def assign(self, target: str, value: object) -> None:
        """Sets a variable wherever it lives, or an attribute or an item."""
        alterations.note()
        target = target.strip()
        if not target.isidentifier():
            statement = self._parse(f"{target} = __new_value__", "exec")
            exec(syntax.build(statement, "exec"), {**self.namespace(), "__new_value__": value})
        elif self.frame is None or (target in self._globals and not self._is_local(target)):
            self._globals[target] = value
        else:
            frames.write_local(self.frame, target, value)

    def _parse(self, source: str, mode: str) -> Any:
        tree = syntax.parse(source, mode)
        if self.frame is not None:
            syntax.mangle(tree, self.frame)
        return tree

    def _introspection(self) -> dict[str, Any]:
        """The builtins that would otherwise show the one dict in place of the frame's own."""

        def own() -> dict[str, Any]:
            return self._globals if self.frame is None else frames.read_locals(self.frame)

        return {
            "globals": lambda: self._globals,
            "locals": own,
            "vars": lambda *given: vars(*given) if given else own(),
            "dir": lambda *given: dir(*given) if given else sorted(own()),
        }

    def _is_local(self, name: str) -> bool:
        assert self.frame is not None
        return name in frames.slots_of(self.frame.f_code) or name in frames.read_locals(self.frame)

    def _execute(self, statements: list[Any], expression: Any) -> object:
        namespace = self.namespace(*statements, *filter(None, [expression]))
        before = None if namespace is self._globals else dict(namespace)
        try:
            if any(map(_assigns, statements)):
                alterations.note()
            if statements:
                _finish(syntax.build(_ast.Module(statements, []), "exec"), namespace)
            if expression is None:
                return NO_VALUE
            return _finish(syntax.build(_ast.Expression(expression), "eval"), namespace)
        finally:
            if before is not None:
                self._write_back(before, namespace, statements)

    def _write_back(
        self, before: dict[str, Any], after: dict[str, Any], statements: list[Any]
    ) -> None:
        declared_global = {
            name
            for statement in statements
            for node in syntax.walk(statement)
            if isinstance(node, _ast.Global)
            for name in node.names
        }
        for name, value in list(after.items()):
            if before.get(name, _MISSING) is value or name in (
                "__builtins__",
                "__warningregistry__",
            ):
                continue
            if self.frame is None or name in declared_global:
                self._globals[name] = value
            else:
                frames.write_local(self.frame, name, value)
        if deleted := before.keys() - after.keys():
            raise QueryError(f"{min(deleted)} cannot be deleted from here. Set it to None instead.")


def _main_globals() -> dict[str, Any]:
    return vars(sys.modules["__main__"]) if "__main__" in sys.modules else {}


def _assigns(statement: Any) -> bool:
    return any(type(node) in (_ast.Store, _ast.Del) for node in syntax.walk(statement))


def _dedent(source: str) -> str:
    lines = source.replace("\r\n", "\n").split("\n")
    first = next((line for line in lines if line.strip()), "")
    margin = first[: len(first) - len(first.lstrip())]
    return "\n".join(line.removeprefix(margin) for line in lines)


def _finish(code: Any, namespace: dict[str, Any]) -> object:
    result = eval(code, namespace)
    return _await(result) if code.co_flags & _CO_COROUTINE else result


def _await(coroutine: Coroutine[Any, Any, object]) -> object:
    """Runs it on a loop of its own. The program's loop is in the middle of the stopped task."""
    import asyncio

    stopped_loop = asyncio._get_running_loop()
    stopped_task = asyncio.current_task() if stopped_loop else None
    if stopped_loop and stopped_task:
        asyncio._leave_task(stopped_loop, stopped_task)
    asyncio._set_running_loop(None)
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(coroutine)
    finally:
        loop.close()
        asyncio._set_running_loop(stopped_loop)
        if stopped_loop and stopped_task:
            asyncio._enter_task(stopped_loop, stopped_task)
