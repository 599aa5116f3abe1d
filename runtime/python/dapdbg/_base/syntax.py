"""Parses and compiles what the user types, without importing `ast` or causing a warning."""

from __future__ import annotations

import _ast
import sys
from itertools import pairwise

from dapdbg._base.quiet import Ignoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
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


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from with_nested(constant)


def mangle(tree: Any, frame: FrameType) -> None:
    """Spells private names, as in `self.__size`, as the compiler did in that frame's class."""
    code = frame.f_code
    for node in walk(tree):
        if isinstance(node, _ast.Attribute) and _is_private(node.attr):
            node.attr = _prefix_in(code) + node.attr
        # A name that the code does not have may be the client's own, as PyCharm's are.
        elif isinstance(node, _ast.Name) and _is_private(node.id):
            name = _prefix_in(code) + node.id
            node.id = name if name in _names_in(code) else node.id


def _is_private(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


def _names_in(code: CodeType) -> tuple[str, ...]:
    return code.co_names + code.co_varnames + code.co_cellvars + code.co_freevars


def _prefix_in(code: CodeType) -> str:
    if sys.version_info < (3, 11):  # Only the private names that it uses tell its class.
        parts = (name.partition("__") for name in _names_in(code) if name.startswith("_"))
        return next((head for head, mark, rest in parts if head and _is_private(mark + rest)), "")
    # In a qualified name, a function that holds others is followed by `<locals>`.
    parts = code.co_qualname.split(".")
    classes = [name for name, after in pairwise(parts) if after != "<locals>"]
    return next((f"_{name.lstrip('_')}" for name in reversed(classes) if name.isidentifier()), "")
