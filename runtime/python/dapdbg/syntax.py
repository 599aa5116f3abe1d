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
    with Ignoring():
        return compile(source, FILENAME, mode, _ast.PyCF_ONLY_AST, dont_inherit=True)


def build(source: Any, mode: str, filename: str = FILENAME) -> CodeType:
    """Compiles text, bytes or a tree. The code is a coroutine's if it awaits."""
    with Ignoring():
        flags = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        code: CodeType = compile(source, filename, mode, flags, dont_inherit=True)
    return code


def walk(node: Any) -> Iterator[Any]:
    """Every node of a tree, children before their parent."""
    for field in node._fields:
        value = getattr(node, field, None)
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, _ast.AST):
                yield from walk(child)
    yield node
