"""Code that runs on after its file was edited, such as the training loop around a replay.

Its line numbers are the old file's. They are matched with the new by their instructions, so that
breakpoints and stacks agree with the editor.
"""

from __future__ import annotations

import dis
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import product
from types import CodeType
from typing import NamedTuple

from dapdbg import _runtime
from dapdbg._base import syntax
from dapdbg._state import moved_lines

#: What each line of some code does, in the order of the lines.
Lines = dict[int, tuple[str, ...]]

_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_FILLERS = {"EXTENDED_ARG", "JUMP_ABSOLUTE", "JUMP_BACKWARD", "JUMP_FORWARD", "NOP", "NOT_TAKEN"}


class Change(NamedTuple):
    """A line of the new file that old code does not do."""

    line: int
    is_added: bool


def work_of(code: CodeType) -> object:
    """Equal for code that does the same, wherever it stands in its file."""
    return [list(_lines_of(each).values()) for each in syntax.with_nested(code)]


def renumber(olds: Iterable[CodeType], module: CodeType) -> dict[int, list[Change]]:
    """Returns the changes to each code, by its id."""
    news: dict[str, list[tuple[CodeType, Lines]]] = {}
    for code in syntax.with_nested(module):
        news.setdefault(_name_of(code), []).append((code, _lines_of(code)))

    changes, moves = {}, []
    roots = [*olds, *moved_lines.codes_of(module.co_filename)]
    for old in {id(each): each for root in roots for each in syntax.with_nested(root)}.values():
        if (name := _name_of(old)) not in news:
            continue
        before = _lines_of(old)
        after = max(news[name], key=lambda new: _likeness(old, before, *new))[1]
        numbers = _match(before, after)
        moved_lines.register(old, numbers)
        sources = {now: was for was, now in numbers.items()}
        moves.append((old, sources))
        changes[id(old)] = [
            Change(line, line not in sources)
            for line, work in after.items()
            if work != before.get(sources.get(line, 0))
        ]
    _runtime.move_lines(moves)
    return changes


def _name_of(code: CodeType) -> str:
    return getattr(code, "co_qualname", code.co_name)


def _lines_of(code: CodeType) -> Lines:
    """Leaves out what a line does only because it is the last of its block."""
    line_at = {at: line for begin, end, line in code.co_lines() for at in range(begin, end, 2)}
    work: dict[int, list[str]] = {}
    for each in dis.get_instructions(code):
        if not (line := line_at.get(each.offset)):
            continue
        steps = work.setdefault(line, [])
        is_place = each.opcode in _JUMPS or isinstance(each.argval, CodeType)
        step = f"{each.opname} {'' if is_place or each.arg is None else each.argrepr or each.arg}"
        if each.opname == "RETURN_VALUE" and steps and steps[-1].endswith(" None"):
            steps.pop()
        elif step != "RETURN_CONST None" and each.opname not in _FILLERS:
            steps.append(step)
    return {line: tuple(work[line]) for line in sorted(work)}


def _compare(before: Lines, after: Lines) -> SequenceMatcher[tuple[str, ...]]:
    return SequenceMatcher(None, list(before.values()), list(after.values()), autojunk=False)


def _likeness(old: CodeType, before: Lines, new: CodeType, after: Lines) -> tuple[float, int]:
    return _compare(before, after).ratio(), -abs(old.co_firstlineno - new.co_firstlineno)


def _match(before: Lines, after: Lines) -> dict[int, int]:
    """From each old line to its new one."""

    def overlap(pair: tuple[int, int]) -> float:
        old, new = set(before[pair[0]]), set(after[pair[1]])
        return len(old & new) / (len(old | new) or 1)

    was, now = list(before), list(after)
    numbers: dict[int, int] = {}
    for verb, was_begin, was_end, now_begin, now_end in _compare(before, after).get_opcodes():
        olds, news = was[was_begin:was_end], now[now_begin:now_end]
        if verb == "equal":
            numbers.update(zip(olds, news, strict=True))
            continue
        free = set(news)
        for old, new in sorted(product(olds, news), key=overlap, reverse=True):
            if old not in numbers and new in free:
                numbers[old] = new
                free.remove(new)
    return numbers
