"""Parses and compiles what the user types, without importing `ast` or causing a warning."""

from __future__ import annotations

import _ast
import sys

from dapdbg import frames
from dapdbg.quiet import Ignoring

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
    named = [
        (node, field, name)
        for node in walk(tree)
        for kind, field in ((_ast.Attribute, "attr"), (_ast.Name, "id"))
        if isinstance(node, kind)
        if (name := getattr(node, field)).startswith("__") and not name.endswith("__")
    ]
    for node, field, name in named:
        if owner := _class_around(frame).lstrip("_"):
            setattr(node, field, f"_{owner}{name}")


def _class_around(frame: FrameType) -> str:
    code = frame.f_code
    if sys.version_info < (3, 11):
        first = frames.read_locals(frame).get(code.co_varnames[0]) if code.co_argcount else None
        kinds = (first if isinstance(first, type) else type(first)).__mro__
        return next((kind.__name__ for kind in kinds if code.co_name in vars(kind)), "")
    # In a qualified name, a function that holds others is followed by `<locals>`.
    parts = code.co_qualname.split(".")
    classes = [name for name, after in zip(parts, parts[1:], strict=False) if after != "<locals>"]
    return next((name for name in reversed(classes) if name.isidentifier()), "")
