"""Parses and compiles what the user types, without importing `ast` or causing a warning."""

from __future__ import annotations

import _ast

from dapdbg.quiet import Ignoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

#: The runtime takes code with this name for its own, and never stops in it.
FILENAME = "<dapdbg console>"


def parse(source: str | bytes, mode: str) -> Any:
    return _compile(source, FILENAME, mode, _ast.PyCF_ONLY_AST)


def build(source: Any, mode: str, filename: str = FILENAME) -> CodeType:
    """Compiles text, bytes or a tree. The code is a coroutine's if it awaits."""
    code: CodeType = _compile(source, filename, mode, _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return code


def _compile(source: Any, filename: str, mode: str, flags: int) -> Any:
    """CPython refuses some text with other errors: a null byte, deep nesting, a torn f-string."""
    try:
        with Ignoring():
            return compile(source, filename, mode, flags, dont_inherit=True)
    except (ValueError, MemoryError, SystemError) as error:
        raise SyntaxError(f"it cannot be compiled: {error!r}") from None


def walk(node: Any) -> Iterator[Any]:
    """Every node of a tree, children before their parent."""
    for field in node._fields:
        value = getattr(node, field, None)
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, _ast.AST):
                yield from walk(child)
    yield node
