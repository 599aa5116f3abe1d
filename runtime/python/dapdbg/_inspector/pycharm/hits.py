"""What the event for a breakpoint's hit has to say."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg.render.logs import for_log
from dapdbg.render.reflect import module_name, mro, type_name
from dapdbg.render.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._inspector.pycharm.scope import Scope
    from dapdbg._inspector.queries import Reply

_LOG_ROOM = 100_000


def log(scope: Scope, code: str) -> Reply:
    return {"text": clip(str(for_log(scope.evaluate(code))), _LOG_ROOM)}


def match_exception(scope: Scope, breakpoints: list[dict[str, str]]) -> Reply:
    """Finds the breakpoint for the nearest of the exception's classes whose condition holds."""
    for cls in mro(type(scope.exception)):
        for each in breakpoints:
            if _names(each["class"], cls) and _holds(scope, each["condition"]):
                return {"text": each["id"]}
    return {"text": ""}


def _names(wanted: str, cls: type) -> bool:
    """By package and name, as runtime/cpython/state/exception_filters.cpp has it."""
    first, *rest = wanted.split(".")
    if not rest:
        return first == type_name(cls)
    return rest[-1] == type_name(cls) and first == module_name(cls).partition(".")[0]


def _holds(scope: Scope, condition: str) -> bool:
    try:
        return not condition or bool(scope.evaluate(condition))
    except Exception as error:
        text = f"dapdbg: the condition `{condition}` raised {summarize(error)}\n"
        _runtime.output("important", text, f"condition {condition}")
        return True
