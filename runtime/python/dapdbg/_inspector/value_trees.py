"""Expands variables in advance, for a reader that will not be able to ask."""

from __future__ import annotations

import os
import sys
import time
from _collections import deque

from dapdbg import render
from dapdbg._inspector import nodes
from dapdbg.render.placeholders import Group, Rest
from dapdbg.render.reflect import FunctionType, is_a
from dapdbg.render.watchdog import map_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Variable: TypeAlias = dict[str, Any]

_MOST_ROWS = 20_000
_MOST_IN_SCOPE = 500
_MOST_CHILDREN = 100
_BYTES_PER_ROW = 1000
_LARGEST_ARRAY = 4 << 20
_MOST_ARRAY_BYTES = 16 << 20
#: What these lead to is the program, and not its data.
_DEFINITIONS = (type, type(sys), FunctionType, type(len))


class Forest:
    """Trees of variables with one allowance of time and room. All grow a level at a time."""

    def __init__(self, most_bytes: int, most_seconds: float) -> None:
        #: The data of small arrays, by the names that their variables have for it.
        self.blobs: dict[str, bytes] = {}
        self._deadline = time.monotonic() + most_seconds
        self._rows_left = max(
            min(_MOST_ROWS, most_bytes // 4 // _BYTES_PER_ROW), _MOST_IN_SCOPE // 2
        )
        self._array_bytes_left = min(_MOST_ARRAY_BYTES, most_bytes // 4)
        self._shortages: set[str] = set()
        self._buds: deque[tuple[Variable, nodes.Row, render.Description, int]] = deque()
        #: By id, with the value, so that the id is not used again.
        self._arrays: dict[int, tuple[object, Variable | None]] = {}

    def plant(self, rows: list[nodes.Row], depth: int, name: str = "") -> dict[str, Any]:
        """Returns a scope. `grow` adds up to `depth` levels below its variables."""
        data = [row for row in rows if not is_a(row.value, nodes.Node)]
        variables = self._describe(data[:_MOST_IN_SCOPE], depth) if self._can_go_on() else []
        return {"name": name, "variables": variables, "truncated": len(variables) < len(data)}

    def grow(self) -> None:
        while self._buds and self._can_go_on():
            variable, row, description, depth = self._buds.popleft()
            if description.shape:
                variable["array"] = self._read_array(row.value)
            # Each row of a large array would cost a summary, and say little.
            if depth > 0 and not description.shape.partition(",")[2].strip(")"):
                self._expand(variable, row, bool(description.shape), depth - 1)
        self._buds.clear()
        self._arrays.clear()

    def notes(self) -> list[str]:
        return sorted(self._shortages)

    def _can_go_on(self) -> bool:
        if time.monotonic() > self._deadline:
            self._shortages.add("Some variables are left out, since time ran out.")
            return False
        if self._rows_left <= 0:
            self._shortages.add("Some variables are left out, since there are too many.")
        return self._rows_left > 0

    def _describe(self, rows: list[nodes.Row], depth: int) -> list[Variable]:
        rows = rows[: self._rows_left]
        self._rows_left -= len(rows)
        variables = []
        for row, shown in zip(rows, render.describe_all(row.value for row in rows), strict=True):
            variable: Variable = {
                "name": row.name,
                "value": shown.text,
                "type": shown.type,
                "shape": shown.shape,
                "expression": row.expression,
                "length": shown.indexed,
                "truncated": shown.has_named or shown.indexed > 0,
            }
            variables.append(variable)
            if type(row.value) is os._Environ:
                variable.update(value="<the environment>", masked=True, truncated=False)
            elif variable["truncated"] and not is_a(row.value, *_DEFINITIONS):
                self._buds.append((variable, row, shown, depth))
        return variables

    def _expand(self, variable: Variable, row: nodes.Row, is_array: bool, depth: int) -> None:
        parent = nodes.Value(row.value, row.expression, None)
        items = parent.rows("indexed", 0, _MOST_CHILDREN) if variable["length"] else []
        named = [] if is_array else parent.rows("named", 0, 0)
        # A property would run the program's code.
        named = [each for each in named if not (each.lazy or is_a(each.value, Group, Rest))]
        children = self._describe(items + named[:_MOST_CHILDREN], depth)
        variable.update(
            children=children, truncated=len(children) < variable["length"] + len(named)
        )

    def _read_array(self, value: object) -> Variable | None:
        if id(value) not in self._arrays and self._array_bytes_left > 0:
            room = min(_LARGEST_ARRAY, self._array_bytes_left)
            # On a worker, since a device may never answer.
            (found,) = map_rows([value], lambda it, _: _export(it, room), lambda *_: None)
            array = None
            if found is not None:
                array, data = found
                array["blob"] = f"arrays/{len(self.blobs)}"
                self.blobs[array["blob"]] = data
                self._array_bytes_left -= len(data)
            self._arrays[id(value)] = value, array
        return self._arrays.get(id(value), (None, None))[1]


def _export(value: object, most_bytes: int) -> tuple[Variable, bytes] | None:
    from dapdbg.render import image  # It imports much, which the array's library has done already.

    return image.export(value, most_bytes)
