"""Keeps text within bounds."""

from __future__ import annotations

from dapdbg.render.reflect import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    T = TypeVar("T")

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}
_CONTROLS_BUT_LAYOUT = {code: text for code, text in _CONTROLS.items() if chr(code) not in "\n\t"}

# A member with less room than this would be little more than an ellipsis.
_SMALLEST_MEMBER = 24


def clip(text: str, room: int) -> str:
    """Also turns an instance of a `str` subclass, which has methods of its own, into a `str`."""
    head = str.__getitem__(text, slice(room + 1))
    return head if len(head) <= room else head[: room - 1] + "…"


def one_line(text: str) -> str:
    """Joins lines, and escapes the characters that a terminal would obey."""
    if text.isprintable():
        return text
    return " ".join(filter(None, map(str.strip, text.splitlines()))).translate(_CONTROLS)


def several_lines(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_CONTROLS_BUT_LAYOUT)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def error_text(error: BaseException) -> str:
    """Runs the exception's `__str__`, which is the program's code."""
    name = type_name(type(error))
    try:
        message = clip(str(error), 120)
    except Exception:
        return name
    return f"{name}: {message}" if message else name


def join(
    members: Iterable[T], show: Callable[[T, int], str], count: int, room: int
) -> tuple[str, bool]:
    """Shows as many of `count` members as fit, and says whether that was all of them."""
    parts: list[str] = []
    for member in members:
        if room <= 0:
            break
        # A long member must leave something for the next few.
        share = room // min(max(count - len(parts), 1), 3) if room < 1000 else room
        parts.append(show(member, max(share, _SMALLEST_MEMBER)))
        room -= len(parts[-1]) + 2
    complete = len(parts) >= count
    return ", ".join(parts if complete else [*parts, "…"]), complete
