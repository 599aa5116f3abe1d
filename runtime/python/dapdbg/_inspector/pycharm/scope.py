"""A frame as PyCharm addresses it, with the names and spellings that the IDE makes up."""

from __future__ import annotations

import re

from dapdbg._base import syntax
from dapdbg._inspector import evaluation, handles, nodes, stops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

TEMPORARY = re.compile(r"__py_debug_temp_var_\d+")
_RETURNED = "__pydevd_ret_val_dict"

# The IDE knows how to subscript a dict, a list and a tuple. Below anything else it writes a dot and
# the row's name: `batch.0`, or `ordered.'key' (3)`.
_KEY_ROW = re.compile(r"""\.('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+) \(\d+\)""")
_INDEX_ROW = re.compile(r"\.0*(\d+)(?=$|[.\[])")

#: The results that the IDE has asked to keep. pydevd puts them among the frame's variables, where
#: the program would find them. A handle ends with the stop.
_kept: dict[str, int] = {}


class Scope(evaluation.Console):
    frame: FrameType

    def __init__(self, thread: int, depth: int) -> None:
        super().__init__(thread, stops.frame_at(thread, depth))
        self.thread = thread
        self.depth = depth
        stop = stops.parked.get(thread)
        self.returned = stop.returned if stop and depth == 0 else {}
        self.exception = stop.exception if stop else None
        self._made_up: dict[str, object] = {}
        if (error := self.exception) is not None:
            self._made_up["__exception__"] = (type(error), error, error.__traceback__)

    def namespace(self, *trees: Any) -> dict[str, Any]:
        names = super().namespace(*trees)
        return {**names, **self._made_up} if self._made_up else names

    def evaluate(self, expression: str) -> object:
        return super().evaluate(self._understand(expression))

    def assign(self, target: str, value: object) -> None:
        if TEMPORARY.fullmatch(target):
            _kept[target] = handles.issue(self.thread, nodes.Value(value, "", self.frame))
        else:
            super().assign(self._understand(target), value)

    def _understand(self, expression: str) -> str:
        for name in TEMPORARY.findall(expression):
            node = handles.find(self.thread, _kept.get(name, 0))
            assert isinstance(node, nodes.Value)
            self._made_up[name] = node.value
        if _RETURNED in expression:
            self._made_up[_RETURNED] = self.returned
        return as_python(expression)


def forget(names: list[str]) -> None:
    for name in names:
        _kept.pop(name, None)


def as_python(expression: str) -> str:
    if _parses(expression):
        return expression
    repaired = expression.replace(".other attributes", "")
    repaired = _INDEX_ROW.sub(r"[\1]", _KEY_ROW.sub(r"[\1]", repaired))
    return repaired if _parses(repaired) else expression


def _parses(expression: str) -> bool:
    try:
        syntax.parse(expression.strip(), "eval")
    except SyntaxError:
        return False
    return True
