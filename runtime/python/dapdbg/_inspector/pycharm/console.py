"""Evaluate Expression, watches, Set Value and the debug console."""

from __future__ import annotations

import _thread
import sys

from dapdbg import _runtime, render
from dapdbg._base import syntax
from dapdbg._base.errors import summarize
from dapdbg._base.quiet import Ignoring
from dapdbg._inspector import evaluation
from dapdbg._inspector.pycharm.scope import TEMPORARY, forget
from dapdbg._inspector.pycharm.variables import rows_of, whole_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._inspector.pycharm.scope import Scope
    from dapdbg._inspector.queries import Reply

#: How the IDE lets go of the results that it asked to keep.
_CLEANUP = "try:\n    del __py_debug_temp_var_"


def evaluate(scope: Scope, code: str, trim: bool, keep_as: str) -> Reply:
    try:
        value = scope.evaluate(code)
    except (Exception, SystemExit) as error:
        return {"variables": [_row(error) | {"is_error": True, "has_children": False}]}
    if keep_as:
        scope.assign(keep_as, value)
    return {"variables": [_row(value) if trim else whole_row(value)]}


def execute(scope: Scope, code: str) -> Reply:
    if code.startswith(_CLEANUP):
        forget(TEMPORARY.findall(code))
    else:
        _run(scope, code)
    return {"variables": [_row(None)]}


def assign(scope: Scope, target: str, code: str) -> Reply:
    value = scope.evaluate(code)
    scope.assign(target, value)
    return {"variables": [_row(value)]}


def console(scope: Scope, code: str) -> Reply:
    needs_more, has_failed = _is_incomplete(code), False
    try:
        if not needs_more:
            _run(scope, code)
    except (Exception, SystemExit) as error:
        _runtime.output("important", f"{summarize(error)}\n", "")
        has_failed = True
    return {"variables": rows_of([("", needs_more), ("exception_occurred", has_failed)])}


def _row(value: object) -> Reply:
    return rows_of([("", value)])[0]


def _is_incomplete(code: str) -> bool:
    try:
        syntax.parse(code, "exec")
    except SyntaxError:
        import codeop

        try:
            with Ignoring():
                return codeop.compile_command(code, symbol="exec") is None
        except SyntaxError:
            pass
    return False


def _run(scope: Scope, code: str) -> None:
    with _STDOUT, _STDERR:
        value = scope.run(code)
    if value is not None and value is not evaluation.NO_VALUE:
        _runtime.output("console", f"{render.describe(value, full=True).text}\n", "")


class _Diversion:
    """Stands in for a stream, and sends the IDE what the evaluating threads write to it."""

    def __init__(self, attribute: str, category: str) -> None:
        self._attribute = attribute
        self._category = category
        self._stream: Any = None
        self._threads: set[int] = set()

    def __enter__(self) -> None:
        self._threads.add(_thread.get_ident())
        if (current := getattr(sys, self._attribute)) is not self and current is not None:
            self._stream = current
            setattr(sys, self._attribute, self)

    def __exit__(self, *_error: object) -> None:
        self._threads.discard(_thread.get_ident())
        if not self._threads and getattr(sys, self._attribute) is self:
            setattr(sys, self._attribute, self._stream)

    def write(self, text: str) -> int:
        if _thread.get_ident() not in self._threads:
            return self._stream.write(text)  # type: ignore[no-any-return]
        _runtime.output(self._category, text, "")
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


# Never freed: a `print` on another thread may be using one, and holds no reference of its own.
_STDOUT = _Diversion("stdout", "console")
_STDERR = _Diversion("stderr", "important")
