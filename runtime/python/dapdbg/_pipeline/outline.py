"""The parts of a sample, and the shape and dtype of each."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from types import SimpleNamespace
from typing import Any

#: For each part, its shape or length, and its dtype, in words.
Outline = dict[str, tuple[str, str]]

MISSING = ("nothing", "")

_MOST_PARTS = 1000
_DEEPEST = 6
_ARRAY_PACKAGES = {"numpy", "torch", "tensorflow", "pandas"}


def parts(sample: object) -> list[tuple[str, Any]]:
    """The sample and what it contains, each with a path such as `['image']`."""
    return list(islice(_walk(sample, "", 0), _MOST_PARTS))


def array_package(value: object) -> str:
    packages = (str(kind.__module__).partition(".")[0] for kind in type(value).__mro__)
    package = next((each for each in packages if each in _ARRAY_PACKAGES), "")
    return package if package and hasattr(value, "shape") and hasattr(value, "dtype") else ""


def outline(sample: object) -> Outline:
    return {path: _form(value) for path, value in parts(sample)}


def difference(one: Outline, other: Outline) -> list[str]:
    """The first part in which two outlines differ, and what each has there. Empty if none does."""
    for aspect in (0, 1):
        for path in one | other:
            mine, theirs = one.get(path, MISSING)[aspect], other.get(path, MISSING)[aspect]
            if mine != theirs:
                return [path, mine, theirs]
    return []


def _walk(value: object, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    yield path, value
    if depth < _DEEPEST:
        for step, member in _members(value):
            yield from _walk(member, path + step, depth + 1)


def _members(value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping | list | tuple):
        for key, member in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield f"[{key!r}]", member
    elif fields := getattr(type(value), "__dataclass_fields__", None):
        for name in fields:
            yield f".{name}", getattr(value, name, None)
    elif type(value) is SimpleNamespace:
        for name, member in vars(value).items():
            yield f".{name}", member


def _form(value: Any) -> tuple[str, str]:
    if array_package(value) and not getattr(value, "is_nested", False):
        # The dtype of a NumPy string holds its length.
        is_text = getattr(value.dtype, "kind", "") in ("S", "U")
        dtype = "text" if is_text else getattr(value.dtype, "name", value.dtype)
        return f"shape {tuple(value.shape)}", f"dtype {dtype}"
    if getattr(sys.modules.get("PIL.Image"), "Image", None) in type(value).__mro__:
        return "size {}x{}".format(*value.size), f"mode {value.mode}"
    if isinstance(value, list | tuple):
        return f"length {len(value)}", ""
    if isinstance(value, int | float):
        return "a number", f"type {type(value).__name__}"
    return f"type {type(value).__name__}", ""
