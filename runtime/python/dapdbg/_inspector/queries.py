"""Finds the function for each query of protocol/link/queries.hpp."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import Cancelled, QueryError, summarize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Reply: TypeAlias = dict[str, Any]

#: The module that has each query's function. It is imported when first asked.
_MODULES = {
    "activity": "activity",
    "call_sites": "call_sites",
    "capture": "capture",
    "completions": "completions",
    "evaluate": "variables",
    "evaluate_here": "evaluate_all",
    "exception": "exceptions",
    "extension": "extensions",
    "jump": "stack",
    "lines": "sources",
    "modules": "sources",
    "overview": "overview",
    "prepare_replay": "replay",
    "reload_edits": "replay",
    "scopes": "variables",
    "set_expression": "variables",
    "set_variable": "variables",
    "source": "sources",
    "stack": "stack",
    "threads": "threads",
    "variables": "variables",
}


def ask(name: str, thread: int, fields: dict[str, Any]) -> Reply | str:
    """Returns the reply, or why there is none. Raises only what a signal handler raised."""
    try:
        module = __import__(f"dapdbg._inspector.{_MODULES[name]}", fromlist=[name])
        reply: Reply = getattr(module, name)(thread, **fields)
    except QueryError as error:
        return str(error)
    except Cancelled:
        return "cancelled"
    except BaseException as error:  # Even `exit()` in the console must not end the program.
        if frames.is_from_signal_handler(error):
            raise
        return summarize(error) + (_trail(error) if fields.get("context") == "repl" else "")
    return reply


def _trail(error: BaseException) -> str:
    """Where it was raised, if that was in something that the evaluation called."""
    lines = []
    traceback = error.__traceback__
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if _runtime.owner_of(code.co_filename) != "debugger":
            lines.append(
                f'\n  File "{code.co_filename}", line {traceback.tb_lineno}, in {code.co_name}'
            )
        traceback = traceback.tb_next
    return "".join(lines[-20:])
