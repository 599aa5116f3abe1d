"""Answers adapter/pydevd/inspection.cpp, in the terms that PyCharm's views expect."""

from __future__ import annotations

from dapdbg._inspector.pycharm import completions, console, hits, tables, variables
from dapdbg._inspector.pycharm.scope import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dapdbg._inspector.extensions import Call
    from dapdbg._inspector.queries import Reply

_ACTIONS: dict[str, Callable[..., Reply]] = {
    "assign": console.assign,
    "children": variables.children,
    "complete": completions.complete,
    "console": console.console,
    "evaluate": console.evaluate,
    "execute": console.execute,
    "frame": variables.frame,
    "log": hits.log,
    "match_exception": hits.match_exception,
    "table": tables.table,
}


def answer(call: Call) -> Reply:
    action = _ACTIONS[call.arguments.pop("action")]
    return action(Scope(call.thread, call.depth), **call.arguments)
