"""`torch.compile`, which runs a graph in place of the user's lines.

While a breakpoint is in code that it has traced, all compiled functions run eagerly instead.
"""

from __future__ import annotations

import sys
from typing import Any

from dapdbg import _runtime
from dapdbg._integrations.compiled_code import CompiledCode
from dapdbg._state.integration import Integration

_NOTICE = (
    "A breakpoint is in code that torch.compile traces, so compiled functions run eagerly "
    "until it is removed.\n"
)
_TOO_OLD = (
    "torch.compile runs a graph in place of this line. Before PyTorch 2.7, run the job with "
    "TORCHDYNAMO_DISABLE=1 to stop here"
)
_TYPES = "torch._dynamo.types"
_EVAL_FRAME = "torch._dynamo.eval_frame"

#: Whether as a whole frame, or inlined in one.
_traced = CompiledCode()
#: The program's own stance, while ours is in force.
_suspended: Any = None


def adapt(integration: Integration) -> None:
    translator = "torch._dynamo.symbolic_convert:InstructionTranslatorBase"
    integration.need(translator, fields=("f_code",))
    integration.patch(f"{translator}.__init__", "self", after=_on_traced)
    # Hooks and stops inside a compiled region run our code, which is not for compiling.
    skip_package = integration.need("torch._dynamo.trace_rules:add")
    if integration.has(f"{_TYPES}:ConvertFrameReturn"):
        _run_eagerly_on_demand(integration)
    else:
        integration.patch("_compile", after=_refuse_breakpoints)
        integration.follow_config(_refuse_breakpoints)
    skip_package("dapdbg")


def _run_eagerly_on_demand(integration: Integration) -> None:
    skip = integration.need(f"{_TYPES}:FrameAction").SKIP
    run_eagerly = integration.need(f"{_TYPES}:ConvertFrameReturn")(
        frame_exec_strategy=integration.need(f"{_TYPES}:FrameExecStrategy")(skip, skip),
        apply_to_code=False,
    )

    def on_compiled(*_call: object) -> object:
        # The stance holds from the next call on. This one has to have its graph thrown away.
        return run_eagerly if _choose_stance() else None

    integration.need(f"{_EVAL_FRAME}:_stance")
    integration.need(f"{_EVAL_FRAME}:DynamoStance", fields=("stance",))
    integration.patch("CatchErrorsWrapper.__call__", convert=on_compiled)
    integration.follow_config(_choose_stance)
    integration.on_undo(_put_back_stance)


def _refuse_breakpoints(*_call: object) -> None:
    _traced.refuse_breakpoints(_TOO_OLD)


def _on_traced(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    _traced.add(arguments[0].f_code)


def _choose_stance() -> bool:
    """Returns whether compiled functions are to run eagerly."""
    global _suspended
    is_wanted = bool(_traced.breakpoints())
    # `set_stance` refuses inside a compiled region, which is where we first learn of the need.
    dynamo: Any = sys.modules[_EVAL_FRAME]
    if is_wanted and dynamo._stance.stance != "force_eager":
        _suspended, dynamo._stance = dynamo._stance, dynamo.DynamoStance("force_eager")
        _runtime.output("important", _NOTICE, _NOTICE)
    elif not is_wanted:
        _put_back_stance()
    return is_wanted


def _put_back_stance() -> None:
    global _suspended
    if _suspended is not None:
        vars(sys.modules[_EVAL_FRAME])["_stance"], _suspended = _suspended, None
