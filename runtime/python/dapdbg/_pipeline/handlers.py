"""Whether the user's code is going to handle an exception, read from its source in advance."""

from __future__ import annotations

import ast
import builtins
import inspect
import os
from collections.abc import Iterator
from types import FrameType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames, process, syntax
from dapdbg._state import moved_lines

_SWALLOWERS = ("suppress", "raises", "assertRaises", "assertRaisesRegex")
_UNKNOWN = object()


def may_be_handled(exception: BaseException, caller: FrameType | None) -> bool:
    """In doubt it says yes: if nothing does, the exception still stops as an uncaught one."""
    for frame in frames.callers(caller):
        if frames.owner_of(frame) != "user":
            continue
        if (tree := _tree_of(frame.f_code.co_filename)) is None:
            return True
        line = moved_lines.in_file(frame.f_code, frame.f_lineno)
        if any(_catches(block, exception, frame) for block in _blocks_around(tree, line)):
            return True
    return False


def _tree_of(path: str) -> ast.AST | None:
    import linecache

    try:
        if path == "<string>":
            source: str | bytes = process.command_text() or ""
        elif path in linecache.cache and not os.path.isfile(path):  # Such as a notebook's cell.
            source = "".join(linecache.getlines(path))
        else:
            source = _runtime.read_file(path)
        return syntax.parse(source, "exec") if source else None
    except (OSError, SyntaxError):
        return None


def _blocks_around(tree: ast.AST, line: int) -> list[Any]:
    """The `try` and `with` statements of the frame's own function whose body has the line."""
    found: list[Any] = []
    for node in _enclosing(tree, line):
        body = getattr(node, "body", None)
        if not (isinstance(body, list) and body[0].lineno <= line <= body[-1].end_lineno):
            continue
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found.clear()
        elif hasattr(node, "handlers") or hasattr(node, "items"):
            found.append(node)
    return found


def _enclosing(node: ast.AST, line: int) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if getattr(child, "lineno", 0) <= line <= getattr(child, "end_lineno", line):
            yield child
            yield from _enclosing(child, line)


def _catches(block: Any, exception: BaseException, frame: FrameType) -> bool:
    if hasattr(block, "items"):
        calls = [each.context_expr for each in block.items]
        return any(
            isinstance(call, ast.Call)
            and ast.unparse(call.func).rpartition(".")[2] in _SWALLOWERS
            and any(_matches(kind, exception, frame) for kind in call.args)
            for call in calls
        )
    for handler in block.handlers:
        if handler.type is None or _matches(handler.type, exception, frame):
            return not _passes_on(handler)
    return False


def _passes_on(handler: ast.ExceptHandler) -> bool:
    """Whether it raises the same exception again, whatever else it does first."""
    last = handler.body[-1]
    leaves = ast.Return | ast.Continue | ast.Break
    return (
        isinstance(last, ast.Raise)
        and (last.exc is None or getattr(last.exc, "id", "") == handler.name)
        and not any(isinstance(node, leaves) for node in ast.walk(handler))
    )


def _matches(kind: ast.expr, exception: BaseException, frame: FrameType) -> bool:
    if isinstance(kind, ast.Tuple):
        return any(_matches(each, exception, frame) for each in kind.elts)
    value = _value_of(kind, frame)
    kinds = value if type(value) is tuple else (value,)
    return any(not isinstance(each, type) or each in type(exception).__mro__ for each in kinds)


def _value_of(node: ast.expr, frame: FrameType) -> object:
    if isinstance(node, ast.Name):
        return {**vars(builtins), **frames.namespace_of(frame)}.get(node.id, _UNKNOWN)
    if isinstance(node, ast.Attribute):
        return inspect.getattr_static(_value_of(node.value, frame), node.attr, _UNKNOWN)
    return _UNKNOWN
