"""`torch.compile`, which runs a graph in place of the user's lines.

While a breakpoint is in code that it has traced, all compiled functions run eagerly instead.
"""

from __future__ import annotations

import os
import sys
from types import CodeType
from typing import Any

from dapdbg import _runtime
from dapdbg._state import config

_NOTICE = (
    "A breakpoint is in code that torch.compile traces, so compiled functions run eagerly "
    "until it is removed.\n"
)

#: The lines of each file that have been traced, whether as a whole frame or inlined in one.
_lines: dict[str, set[int]] = {}
_names: set[str] = set()
_seen: set[CodeType] = set()
#: The program's own stance, while ours is in force.
_suspended: Any = None


def adapt(convert_frame: Any) -> None:
    translator = sys.modules["torch._dynamo.symbolic_convert"].InstructionTranslatorBase
    types = sys.modules["torch._dynamo.types"]
    skip = types.FrameAction.SKIP
    run_eagerly = types.ConvertFrameReturn(
        frame_exec_strategy=types.FrameExecStrategy(skip, skip), apply_to_code=False
    )

    def on_compiled(*_call: object) -> object:
        # The stance holds from the next call on. This one has to have its graph thrown away.
        return run_eagerly if _choose_stance() else None

    callback = convert_frame.CatchErrorsWrapper
    callback.__call__ = _runtime.Intercept(callback.__call__, convert=on_compiled)
    translator.__init__ = _runtime.Intercept(translator.__init__, after=_on_traced)
    config.listeners.append(_on_config)
    # Hooks and stops inside a compiled region run our code, which is not for compiling.
    sys.modules["torch._dynamo.trace_rules"].add("dapdbg")


def _on_traced(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    code = arguments[0].f_code
    if code not in _seen:
        _seen.add(code)
        _names.add(code.co_name)
        # The `def` line runs in the enclosing scope, and not in the graph.
        lines = {line for _, _, line in code.co_lines() if line}
        path = os.path.realpath(code.co_filename)
        _lines.setdefault(path, set()).update(lines - {code.co_firstlineno} or lines)


def _on_config() -> None:
    _choose_stance()


def _choose_stance() -> bool:
    """Returns whether compiled functions are to run eagerly."""
    global _suspended
    is_wanted = bool(_seen) and any(map(_is_traced, config.breakpoints()))
    # `set_stance` refuses inside a compiled region, which is where we first learn of the need.
    dynamo: Any = sys.modules.get("torch._dynamo.eval_frame")
    if is_wanted and dynamo._stance.stance != "force_eager":
        _suspended, dynamo._stance = dynamo._stance, dynamo.DynamoStance("force_eager")
        _runtime.output("important", _NOTICE, _NOTICE)
    elif not is_wanted and _suspended is not None:
        dynamo._stance, _suspended = _suspended, None
    return is_wanted


def _is_traced(breakpoint: dict[str, Any]) -> bool:
    if breakpoint["function"]:
        return breakpoint["function"].rpartition(".")[2] in _names
    return breakpoint["line"] in _lines.get(os.path.realpath(breakpoint["path"]), ())
