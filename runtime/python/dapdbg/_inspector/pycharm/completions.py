"""The console's completions, each with its documentation and parameters."""

from __future__ import annotations

import builtins
import inspect
import re

from dapdbg._inspector import completions
from dapdbg.render.reflect import FunctionType, class_attribute, is_a, stored_attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._inspector.pycharm.scope import Scope
    from dapdbg._inspector.queries import Reply

#: As `CompletionKind` of protocol/pydevd/replies.hpp numbers them.
_KINDS = {"module": 0, "class": 1, "function": 2, "variable": 3, "property": 3}
_ROUTINES = (FunctionType, type(len), type(str.join))
_PLAIN_DATA = (int, float, str, tuple, list)


def complete(scope: Scope, prefix: str) -> Reply:
    """Whatever the case of what was typed, since the IDE has a setting of its own for that."""
    stem = re.sub(r"\w*$", "", prefix)
    typed = prefix.removeprefix(stem).lower()
    names = {**vars(builtins), **scope.namespace()}
    found = []
    for item in completions.completions(scope.thread, scope.depth, stem)["items"]:
        if item["kind"] in _KINDS and item["label"].lower().startswith(typed):
            value = completions.resolve(stem + item["label"], names)
            found.append(
                {
                    "name": item["label"],
                    "documentation": _documentation(value),
                    "parameters": _parameters(value),
                    "kind": _KINDS[item["kind"]],
                }
            )
    return {"completions": found}


def _documentation(value: Any) -> str:
    if is_a(value, *_PLAIN_DATA) or type(value) is object:
        return ""
    if is_a(value, *_ROUTINES, property):
        text = value.__doc__
    elif is_a(value, type(re)):
        text = stored_attribute(value, "__doc__")
    else:
        text = class_attribute(value if is_a(value, type) else type(value), "__doc__")
    return inspect.cleandoc(text) if type(text) is str else ""


def _parameters(value: Any) -> str:
    if type(value) is not FunctionType:
        return ""
    code = value.__code__
    return f"({', '.join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])})"
