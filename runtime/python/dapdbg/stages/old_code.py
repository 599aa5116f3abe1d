"""Code that runs on after its file was edited, such as the training loop around a replay.

Its line numbers are the old file's. They are matched with the new by their instructions, so that
breakpoints and stacks agree with the editor.
"""

from __future__ import annotations

import dis
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import zip_longest
from types import CodeType

from dapdbg import _runtime, moved_lines, syntax

#: What each line of some code does, in the order of the lines.
Lines = dict[int, tuple[str, ...]]

_JUMPS = {*dis.hasjrel, *dis.hasjabs}


def renumber(olds: Iterable[CodeType], module: CodeType) -> dict[int, int]:
    """Returns, by the id of each code that the edit has changed, the first line that differs."""
    news: dict[str, list[tuple[CodeType, Lines]]] = {}
    for code in syntax.with_nested(module):
        news.setdefault(_name_of(code), []).append((code, _lines_of(code)))

    changes, moves = {}, []
    for old in {id(each): each for root in olds for each in syntax.with_nested(root)}.values():
        if (name := _name_of(old)) not in news:
            continue
        before = _lines_of(old)
        after = max(news[name], key=lambda new: _likeness(old, before, *new))[1]
        numbers, changed = _match(before, after)
        moved_lines.register(old, numbers)
        moves.append((old, {now: was for was, now in numbers.items()}))
        if changed:
            changes[id(old)] = changed[0]
    _runtime.move_lines(moves)
    return changes


def _name_of(code: CodeType) -> str:
    return getattr(code, "co_qualname", code.co_name)


def _lines_of(code: CodeType) -> Lines:
    line_at = {at: line for begin, end, line in code.co_lines() for at in range(begin, end, 2)}
    work: dict[int, list[str]] = {}
    for each in dis.get_instructions(code):
        if (line := line_at.get(each.offset)) and each.opname != "EXTENDED_ARG":
            is_place = each.opcode in _JUMPS or isinstance(each.argval, CodeType)
            operand = "" if is_place else each.argrepr or each.arg
            work.setdefault(line, []).append(f"{each.opname} {operand}")
    return {line: tuple(work[line]) for line in sorted(work)}


def _compare(before: Lines, after: Lines) -> SequenceMatcher[tuple[str, ...]]:
    return SequenceMatcher(None, list(before.values()), list(after.values()), autojunk=False)


def _likeness(old: CodeType, before: Lines, new: CodeType, after: Lines) -> tuple[float, int]:
    return _compare(before, after).ratio(), -abs(old.co_firstlineno - new.co_firstlineno)


def _match(before: Lines, after: Lines) -> tuple[dict[int, int], list[int]]:
    """From each old line to its new one; and the new lines that the old code does not do."""
    was, now = list(before), list(after)
    numbers, changed = {}, []
    for verb, was_begin, was_end, now_begin, now_end in _compare(before, after).get_opcodes():
        for old, new in zip_longest(was[was_begin:was_end], now[now_begin:now_end]):
            if old and new:
                numbers[old] = new
            if verb != "equal" and new and not _only_binds(after[new], is_added=not old):
                changed.append(new)
    return numbers, changed


def _only_binds(work: tuple[str, ...], *, is_added: bool) -> bool:
    """Whether a line is a top-level import or new name, which edits.py takes."""
    names = {each.partition(" ")[0] for each in work}
    return "STORE_NAME" in names and (is_added or "IMPORT_NAME" in names)
