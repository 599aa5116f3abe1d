"""Completes names in the console. It calls no function and runs no property."""

from __future__ import annotations

import builtins
import inspect
import keyword
import re
import types
from typing import Any

from dapdbg._inspector.evaluation import Console

_DOTTED_NAME = re.compile(r"(?<![\w.])((?:[^\W\d]\w*\.)*)(\w*)$")
_KEY = re.compile(r"""(?<![\w.])([^\W\d][\w.]*)\[(['"])([^'"]*)$""")
_UNKNOWN = object()
_MOST = 2000


def completions(thread: int, depth: int, text: str) -> dict[str, Any]:
    names = {**vars(builtins), **Console.at(thread, depth).namespace()}
    candidates: dict[str, str] = {}
    typed = ""
    if key := _KEY.search(text):
        owner, typed = resolve(key[1], names), key[3]
        if issubclass(type(owner), dict):
            candidates = {each: "value" for each in dict.keys(owner) if type(each) is str}
    elif dotted := _DOTTED_NAME.search(text):
        path, typed = dotted[1][:-1], dotted[2]
        if not path:
            candidates = {name: _kind(value) for name, value in names.items() if type(name) is str}
            candidates |= dict.fromkeys(keyword.kwlist, "keyword")
        elif (owner := resolve(path, names)) is not _UNKNOWN:
            wanted = (name for name in dir(owner) if name.startswith(typed))
            candidates = {name: _kind(_member(owner, name)) for name in wanted}
    labels = sorted(
        (label for label in candidates if label.startswith(typed)),
        key=lambda label: (label.startswith("_"), label),
    )
    return {
        "items": [
            {"label": label, "kind": candidates[label], "replaces": typed}
            for label in labels[:_MOST]
        ]
    }


def resolve(path: str, names: dict[str, Any]) -> Any:
    first, *rest = path.split(".")
    value = names.get(first, _UNKNOWN)
    for name in rest:
        value = _UNKNOWN if value is _UNKNOWN else _member(value, name)
        if isinstance(value, property):
            return _UNKNOWN
    return value


def _member(owner: object, name: str) -> object:
    found = inspect.getattr_static(owner, name, _UNKNOWN)
    if type(found) is types.MemberDescriptorType and not isinstance(owner, type):
        return getattr(owner, name, _UNKNOWN)
    if found is _UNKNOWN:
        # Where torch.nn.Module keeps its parts.
        for store in ("_modules", "_parameters", "_buffers"):
            parts = inspect.getattr_static(owner, store, None)
            if isinstance(parts, dict) and name in parts:
                return parts[name]
    return found


def _kind(value: object) -> str:
    kind = type(value)
    if issubclass(kind, type):
        return "class"
    if issubclass(kind, types.ModuleType):
        return "module"
    if issubclass(kind, property):
        return "property"
    return "function" if callable(value) or kind is classmethod else "variable"
