"""Frames in the kernel that stand for a worker's, so that IPython's own debugger can show them."""

from __future__ import annotations

import ast
import contextlib
import pickle
import sys
from collections.abc import Generator, Iterator
from types import CodeType, FunctionType, TracebackType
from typing import Any

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._inspector.post_mortems import Call, Variable


class NotCopied:
    """Stands for a value that stayed in the worker. It has those of its attributes that came."""

    __slots__ = ("__dict__", "__text", "__why")

    def __init__(self, text: str, why: str, attributes: dict[str, object]) -> None:
        self.__text, self.__why = text, why
        vars(self).update(attributes)

    def __repr__(self) -> str:
        return f"{self.__text}  (not copied: {self.__why})"


@contextlib.contextmanager
def joined(own: TracebackType | None, calls: list[Call]) -> Iterator[TracebackType | None]:
    """A cell's traceback with a worker's calls at its end, for as long as the block lasts."""
    copies: dict[int, object] = {}
    _runtime.mute_thread(1)  # The frames are at lines that may have breakpoints.
    try:
        suspended = [_suspend(call, _load(call.variables or {}, copies)) for call in calls]
    finally:
        _runtime.mute_thread(-1)
    places = [(each.gi_frame, each.gi_frame.f_lasti, each.gi_frame.f_lineno) for each in suspended]
    traceback = None
    for place in [*places, *reversed(list(_places_of(own)))]:
        traceback = TracebackType(traceback, *place)
    yield traceback


def _places_of(traceback: TracebackType | None) -> Iterator[tuple[Any, int, int]]:
    while traceback is not None:
        yield traceback.tb_frame, traceback.tb_lasti, traceback.tb_lineno
        traceback = traceback.tb_next


def _load(variables: dict[str, Variable], copies: dict[int, object]) -> dict[str, object]:
    """A value that several frames have is loaded once."""
    for variable in variables.values():
        if id(variable) not in copies:
            copies[id(variable)] = _value_of(variable, copies)
    return {name: copies[id(variable)] for name, variable in variables.items()}


def _value_of(variable: Variable, copies: dict[int, object]) -> object:
    if isinstance(variable.copy, str):
        return NotCopied(variable.text, variable.copy, _load(variable.attributes, copies))
    try:
        return pickle.loads(variable.copy)
    except Exception as error:
        return NotCopied(variable.text, summarize(error), {})


def _suspend(call: Call, values: dict[str, object]) -> Any:
    """Python code can make a frame with variables only by calling. A generator then keeps it."""
    parameters = [name for name in call.parameters if name in values]
    others = [name for name in values if name not in parameters]
    tree = ast.parse(f"def f({', '.join(parameters)}):\n [{', '.join(others)}] = yield\n yield")
    definition: Any = tree.body[0]
    line = max(call.line, 1)
    for node in ast.walk(definition):
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    definition.lineno = min(max(call.first_line, 1), line)
    constants = compile(tree, call.path, "exec", dont_inherit=True).co_consts
    code = next(each for each in constants if isinstance(each, CodeType)).replace(co_name=call.name)
    module = sys.modules.get("__main__" if call.module == "__mp_main__" else call.module)
    function = FunctionType(code, vars(module) if module else {"__name__": call.module})
    generator: Generator[None, object, None] = function(*map(values.get, parameters))
    next(generator)
    generator.send([values[name] for name in others])
    return generator
