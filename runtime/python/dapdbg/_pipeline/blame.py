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


def odd_one_out(
    samples: Sequence[object],
    complaint: str,
    *,
    is_strict: bool,
    earlier: outline.Outline | None = None,
) -> Blame | None:
    """With `is_strict`, any difference is a cause. Otherwise some parts may be ragged on purpose,
    so only a difference that fits the complaint is blamed.

    `earlier` is the outline of a sample from a good batch. It decides between forms that are
    equally common.
    """
    outlines = [outline.outline(sample) for sample in samples]
    earlier = earlier or {}
    paths = dict.fromkeys(path for each in outlines for path in each)
    forms = {path: [each.get(path, outline.MISSING)[0] for each in outlines] for path in paths}
    uneven = {path: column for path, column in forms.items() if len(set(column)) > 1}

    cited = {path: kinds for path in uneven if (kinds := _cited(path, uneven[path], complaint))}
    if cited:
        path = min(cited, key=lambda each: len(set(uneven[each])))
        return _odd_at(path, uneven[path], cited[path], earlier)
    if is_strict:
        return _unlike_most(outlines, earlier)
    if len(uneven) == 1 and _ABOUT_SHAPES.search(complaint):
        ((path, column),) = uneven.items()
        if 2 * max(Counter(column).values()) > len(column):
            return _odd_at(path, column, set(column), earlier)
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


def _odd_at(path: str, column: list[str], kinds: set[str], earlier: outline.Outline) -> Blame:
    def suspicion(form: str) -> tuple[bool, int, bool, int]:
        return (
            form in (outline.MISSING[0], "type NoneType"),
            -column.count(form),
            form != earlier.get(path, outline.MISSING)[0],
            column.index(form),
        )

    odd, usual = max(kinds, key=suspicion), min(kinds, key=suspicion)
    return column.index(odd), column.index(usual), [path, odd, usual]


def _unlike_most(outlines: list[outline.Outline], earlier: outline.Outline) -> Blame | None:
    keys = [frozenset(each.items()) for each in outlines]
    counts = Counter(keys)
    ranks = [(counts[key], len(key.intersection(earlier.items()))) for key in keys]
    usual = ranks.index(max(ranks)) if ranks else 0
    for place, each in enumerate(outlines):
        if found := outline.difference(each, outlines[usual]):
            return place, usual, found
    return None
