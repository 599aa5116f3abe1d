"""What a value becomes in a logpoint's line."""

from __future__ import annotations

from dapdbg.render.arrays import ArrayRenderer
from dapdbg.render.containers import window
from dapdbg.render.listing import describe
from dapdbg.render.reflect import is_a
from dapdbg.render.registry import is_scalar, renderer_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MEMBERS_SEARCHED = 16
_LEVELS_SEARCHED = 3


def for_log(value: object) -> object:
    """The one-line summary of an array, or of a batch that holds one. Any other value is kept."""
    return describe(value).text if _holds_array(value, _LEVELS_SEARCHED) else value


def _holds_array(value: object, levels: int) -> bool:
    if is_scalar(value):
        return False
    renderer = renderer_for(type(value))
    if isinstance(renderer, ArrayRenderer):
        header = renderer.header(value)
        return header.dims != () or bool(header.unreadable)  # One number prints well as it is.
    if levels == 0:
        return False
    return any(_holds_array(member, levels - 1) for member in _first_members(value))


def _first_members(value: Any) -> list[object]:
    """Through the builtin's own methods, which run none of a subclass's code."""
    if is_a(value, dict):
        return window(dict.values(value), 0, _MEMBERS_SEARCHED)
    if is_a(value, list):
        return window(list.__iter__(value), 0, _MEMBERS_SEARCHED)
    if is_a(value, tuple):
        return window(tuple.__iter__(value), 0, _MEMBERS_SEARCHED)
    return []
