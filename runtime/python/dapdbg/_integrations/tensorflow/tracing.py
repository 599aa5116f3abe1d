"""The functions given to tf.data, which it traces into graphs. callbacks.py has the rest."""

from __future__ import annotations

import os
import threading
from types import FrameType

from dapdbg import _runtime
from dapdbg._pipeline import positions
from dapdbg._state import config
from dapdbg._state.integration import Integration

_SYMBOLIC = (
    "tf.data is tracing this function, once, so its tensors are symbolic and have no values. "
    "To stop for each element, launch with `eagerTfData` or --eager-tf-data."
)
_EAGER = (
    "tf.data runs its functions eagerly, which also turns off its parallelism and prefetching.\n"
)
_NESTED = (
    "A `tf.function` is traced once even in tf.data's debug mode, so its tensors are symbolic. "
    "To stop for each element, call `tf.config.run_functions_eagerly(True)`."
)

_TRACING = "tensorflow.python.eager.polymorphic_function.tracing_compilation"


class _Muting(threading.local):
    """In debug mode a function is first traced with symbolic values, only to learn the shape of its
    result, and then runs for each element. The first pass is no element, so nothing stops in it.

    A `tf.function` that it calls never runs again, so that one's trace does stop.
    """

    def __init__(self) -> None:
        #: For each trace under way, whether it is muted.
        self._traces = [False]

    def enter(self, is_muted: bool) -> None:
        _runtime.mute_thread(is_muted - self._traces[-1])
        self._traces.append(is_muted)

    def leave(self, *_call: object) -> None:
        was_muted = self._traces.pop()
        _runtime.mute_thread(self._traces[-1] - was_muted)


_muting = _Muting()
_is_eager = False


def adapt(integration: Integration) -> None:
    debug_mode = integration.need("debug_mode")
    integration.need("tensorflow.python.data.ops.debug_mode:DEBUG_MODE")
    toggle = integration.need("tensorflow.python.data.ops.debug_mode:toggle_debug_mode")
    decorated = integration.need("def_function.Function", fields=("python_function",))

    def on_trace(arguments: _runtime.Arguments, _keywords: object) -> None:
        module = getattr(arguments[3].python_function, "__module__", None)
        _muting.enter(bool(debug_mode.DEBUG_MODE) and module == integration.module)

    def undecorate(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments | None:
        if _is_eager and isinstance(arguments[1], decorated):
            return (arguments[0], arguments[1].python_function, *arguments[2:])
        return None

    def read(_frame: FrameType, position: positions.Position) -> None:
        position.stage, position.remark = "trace", _NESTED if debug_mode.DEBUG_MODE else _SYMBOLIC

    def choose_mode() -> None:
        global _is_eager
        is_wanted = "true" in (
            os.environ.get("DAPDBG_EAGER_TF_DATA"),
            config.option("eagerTfData"),
        )
        if is_wanted != _is_eager:
            _is_eager = is_wanted
            toggle(is_wanted)
        if is_wanted:
            _runtime.output("important", _EAGER, _EAGER)

    def leave_eager_mode() -> None:
        if _is_eager:
            toggle(False)

    integration.read("StructuredFunctionWrapper.__init__", read)
    integration.patch("StructuredFunctionWrapper.__init__", "self", "func", prepare=undecorate)
    integration.patch(
        f"{_TRACING}:_create_concrete_function",
        *("function_type", "type_context", "func_graph", "tracing_options"),
        before=on_trace,
        after=_muting.leave,
        failed=_muting.leave,
    )
    integration.follow_config(choose_mode)
    integration.on_undo(leave_eager_mode)
