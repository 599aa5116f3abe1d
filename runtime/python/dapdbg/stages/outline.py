"""The parts of a sample, and the shape and dtype of each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

_MOST_PARTS = 1000
_DEEPEST = 6
_ARRAY_PACKAGES = {"numpy", "torch", "tensorflow"}


def parts(sample: object) -> list[tuple[str, Any]]:
    """The sample and what it contains, each with a path such as `['image']`."""
    return list(islice(_walk(sample, "", 0), _MOST_PARTS))


def array_package(value: object) -> str:
    packages = (str(kind.__module__).partition(".")[0] for kind in type(value).__mro__)
    package = next((each for each in packages if each in _ARRAY_PACKAGES), "")
    return package if package and hasattr(value, "shape") and hasattr(value, "dtype") else ""


def outline(sample: object) -> dict[str, tuple[str, str]]:
    """For each part, its shape or length, and its dtype, in words."""
    return {path: _form(value) for path, value in parts(sample)}


def difference(one: dict[str, tuple[str, str]], other: dict[str, tuple[str, str]]) -> list[str]:
    """The first part in which two outlines differ, and what each has there. Empty if none does."""
    missing = ("nothing", "")
    for aspect in (0, 1):
        for path in one | other:
            mine, theirs = one.get(path, missing)[aspect], other.get(path, missing)[aspect]
            if mine != theirs:
                return [path, mine, theirs]
    return []


def odd_one_out(samples: Sequence[object]) -> tuple[int, int, list[str]] | None:
    """The place of a sample that is unlike most, that of a usual one, and their difference."""
    outlines = [outline(sample) for sample in samples]
    keys = [frozenset(each.items()) for each in outlines]
    usual = keys.index(Counter(keys).most_common(1)[0][0]) if keys else 0
    for place, each in enumerate(outlines):
        if found := difference(each, outlines[usual]):
            return place, usual, found
    return None


def _walk(value: object, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    yield path, value
    if depth < _DEEPEST and isinstance(value, Mapping | list | tuple):
        for key, member in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(member, f"{path}[{key!r}]", depth + 1)


def _form(value: Any) -> tuple[str, str]:
    if array_package(value) and not getattr(value, "is_nested", False):
        return f"shape {tuple(value.shape)}", f"dtype {getattr(value.dtype, 'name', value.dtype)}"
    if isinstance(value, list | tuple):
        return f"length {len(value)}", ""
    if isinstance(value, int | float):
        return "a number", f"type {type(value).__name__}"
    return f"type {type(value).__name__}", ""
