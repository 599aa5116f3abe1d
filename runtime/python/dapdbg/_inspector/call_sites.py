"""The calls that the current statement has yet to make, for stepping into one of them."""

from __future__ import annotations

import ast
import dis
import itertools
import linecache
from types import FrameType
from typing import Any

from dapdbg._base import syntax
from dapdbg._base.quiet import Ignoring
from dapdbg._inspector import stops

_CALLS = {"CALL", "CALL_KW", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX", "CALL_METHOD"}


def call_sites(thread: int, depth: int) -> dict[str, Any]:
    frame = stops.frame_at(thread, depth)
    calls = _calls_of_statement(frame)
    lines = {line for call in calls for line in range(call.lineno, (call.end_lineno or 0) + 1)}
    line_at = {
        offset: line for begin, end, line in frame.f_code.co_lines() for offset in range(begin, end)
    }
    items = []
    for instruction, following in itertools.pairwise(dis.get_instructions(frame.f_code)):
        if instruction.opname not in _CALLS or line_at.get(instruction.offset) not in lines:
            continue
        call = _take_match(calls, getattr(instruction, "positions", None))
        if call is not None and instruction.offset >= frame.f_lasti:
            label = ast.unparse(call)
            items.append(
                {"label": label[:80], "begin": instruction.offset, "end": following.offset}
            )
    return {"items": items}


def _take_match(calls: list[ast.Call], position: Any) -> ast.Call | None:
    """3.10 keeps no columns, but makes its calls in the order of `calls`."""
    for call in calls:
        if position is None or position[1::2] == (call.end_lineno, call.end_col_offset):
            calls.remove(call)
            return call
    return None


def _calls_of_statement(frame: FrameType) -> list[ast.Call]:
    """Innermost first. For a compound statement, only those in its header."""
    try:
        with Ignoring():
            tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    except SyntaxError:
        return []
    for node in syntax.walk(tree):
        if isinstance(node, ast.stmt) and node.lineno <= frame.f_lineno <= (node.end_lineno or 0):
            parts = [
                part
                for part in ast.iter_child_nodes(node)
                if isinstance(part, ast.expr | ast.withitem)
            ]
            return [
                each for part in parts for each in syntax.walk(part) if isinstance(each, ast.Call)
            ]
    return []
