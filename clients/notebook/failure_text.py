"""A worker's failure as a cell's output."""

from __future__ import annotations

import linecache
import textwrap
from collections.abc import Iterator
from typing import Any

from dapdbg._inspector.post_mortems import Call
from dapdbg.client.screen import escape

from .failures import Failure

_MOST_CALLS = 3
_MOST_VARIABLES = 20
_MOST_MESSAGE_LINES = 5
_LINES_ABOVE = 2
_LONGEST_LINE = 400


def describe(failure: Failure, shell: Any) -> str:
    heading = failure.heading
    message = f"dapdbg: {heading.thread} failed with {heading.summary}".split("\n")
    lines = [*message[:_MOST_MESSAGE_LINES], *filter(None, [heading.note])]
    if failure.is_one_of_several:
        lines.append("Other tasks failed with the same message.")
    shown = [each for each in failure.calls if each.variables is not None][:_MOST_CALLS]
    for at, call in enumerate(shown):
        lines += ["", f"{'Called from ' * bool(at)}{_place(call, shell)}", *_source(call)]
        lines += ["Variables:", *_variables(call)] if call.variables else []
    if shown and not failure.is_at_hand:
        lines += ["", f"%debug goes to {shown[0].name}, with copies of its variables."]
    return escape("\n".join(lines))


def _place(call: Call, shell: Any) -> str:
    cell = shell.compile.format_code_name(call.path)
    return f"{' '.join(cell) if cell else call.path}, line {call.line}, in {call.name}"


def _source(call: Call) -> Iterator[str]:
    linecache.checkcache(call.path)
    numbers = range(max(call.line - _LINES_ABOVE, call.first_line, 1), call.line + 1)
    texts = [linecache.getline(call.path, each).rstrip()[:_LONGEST_LINE] for each in numbers]
    if any(texts):
        width = len(str(call.line))
        dedented = textwrap.dedent("\n".join(texts)).split("\n")
        for number, text in zip(numbers, dedented, strict=True):
            yield f"{'-->' if number == call.line else '   '} {number:{width}}  {text}".rstrip()


def _variables(call: Call) -> Iterator[str]:
    variables = call.variables or {}
    for name in list(variables)[:_MOST_VARIABLES]:
        yield f"    {name} = {variables[name].text}"
    if len(variables) > _MOST_VARIABLES:
        yield f"    and {len(variables) - _MOST_VARIABLES} more"
