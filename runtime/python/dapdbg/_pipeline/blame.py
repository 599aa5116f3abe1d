"""Finds the sample that a batch could not be put together for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from dapdbg._pipeline import outline

#: The place of the odd sample and that of a usual one; then a part's path, and what each has there.
Blame = tuple[int, int, list[str]]

_ABOUT_SHAPES = re.compile(r"shape|size|dimension|length", re.IGNORECASE)
#: From `torch.tensor`, and from a tokenizer's `pad`, as Hugging Face's collators call them.
_TWO_LENGTHS = re.compile(r"expected sequence of length (\d+) at dim (\d+) \(got (\d+)\)")
_NAMED_FEATURE = re.compile(r"your features \(`(.+?)` in this case\)")


def odd_one_out(samples: Sequence[object], complaint: str, *, is_strict: bool) -> Blame | None:
    """With `is_strict`, any difference is a cause. Otherwise some parts may be ragged on purpose,
    so only a difference that fits the complaint is blamed.
    """
    outlines = [outline.outline(sample) for sample in samples]
    paths = dict.fromkeys(path for each in outlines for path in each)
    forms = {path: [each.get(path, outline.MISSING)[0] for each in outlines] for path in paths}
    uneven = {path: column for path, column in forms.items() if len(set(column)) > 1}

    cited = {path: kinds for path in uneven if (kinds := _cited(path, uneven[path], complaint))}
    if cited:
        path = min(cited, key=lambda each: len(set(uneven[each])))
        return _odd_at(path, uneven[path], cited[path])
    if is_strict:
        return _unlike_most(outlines)
    if len(uneven) == 1 and _ABOUT_SHAPES.search(complaint):
        ((path, column),) = uneven.items()
        if 2 * max(Counter(column).values()) > len(column):
            return _odd_at(path, column, set(column))
    return None


def _cited(path: str, column: list[str], complaint: str) -> set[str]:
    """The forms of one part that the complaint sets against each other, or none."""
    kinds = set(column)
    shapes = {each for each in kinds if each.startswith("shape ") and _spelled(each) in complaint}
    if len(shapes) > 1:
        return shapes
    if (found := _TWO_LENGTHS.search(complaint)) and path.count("[") == int(found[2]):
        lengths = {f"length {found[1]}", f"length {found[3]}"}
        return lengths if lengths <= kinds else set()
    if (found := _NAMED_FEATURE.search(complaint)) and path == f"[{found[1]!r}]":
        return kinds if 2 * max(Counter(column).values()) > len(column) else set()
    lacks_key = complaint.startswith("KeyError: ") and path.endswith(f"[{complaint[10:]}]")
    gap = outline.MISSING[0] if lacks_key else "type NoneType" if "NoneType" in complaint else ""
    return kinds if 0 < 2 * column.count(gap) <= len(column) else set()


def _spelled(shape: str) -> str:
    """As PyTorch's errors have it: `shape (2,)` is `[2]`."""
    return f"[{shape.removeprefix('shape ').strip('(,)')}]"


def _odd_at(path: str, column: list[str], kinds: set[str]) -> Blame:
    def suspicion(form: str) -> tuple[bool, int, int]:
        return (
            form in (outline.MISSING[0], "type NoneType"),
            -column.count(form),
            column.index(form),
        )

    odd, usual = max(kinds, key=suspicion), min(kinds, key=suspicion)
    return column.index(odd), column.index(usual), [path, odd, usual]


def _unlike_most(outlines: list[outline.Outline]) -> Blame | None:
    keys = [frozenset(each.items()) for each in outlines]
    usual = keys.index(Counter(keys).most_common(1)[0][0]) if keys else 0
    for place, each in enumerate(outlines):
        if found := outline.difference(each, outlines[usual]):
            return place, usual, found
    return None
