"""Finds the function that a frame is running, in its source."""

from __future__ import annotations

import ast
import warnings
from dataclasses import dataclass

from dapdbg.client.session import CommandError, Frame


@dataclass(frozen=True)
class Function:
    lines: range
    parameters: list[str]


def function_of(frame: Frame, source: list[str]) -> Function:
    """A frame that is in no function, such as a module's, gets the whole file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse("\n".join(source))
    except (SyntaxError, ValueError) as error:
        raise CommandError(f"cannot parse {frame.path}: {error}") from None

    found = Function(range(1, len(source) + 1), [])
    owner = ""
    for node in ast.walk(tree):  # Outer ones come first.
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            continue
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        lines = range(first, (node.end_lineno or first) + 1)
        if frame.line not in lines:
            continue
        if isinstance(node, ast.ClassDef):
            owner, parameters = node.name.lstrip("_"), []
        else:
            parameters = _parameters(node.args, owner)
        if getattr(node, "name", "<lambda>") == frame.function:
            found = Function(lines, parameters)
    return found


def _parameters(given: ast.arguments, owner: str) -> list[str]:
    """By their names in the frame, where a private one begins with its class's."""
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [
        f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name
        for name in (each.arg for each in every if each)
    ]
