"""The functions given to tf.data, which it traces into graphs. tf_callbacks.py has the rest."""

from __future__ import annotations

import os
import re
import sys
from collections import deque
from types import FrameType
from typing import Any

from dapdbg import _runtime, generated, pipeline, session
from dapdbg.stages import failures

_SYMBOLIC = (
    "tf.data is tracing this function, once, so its tensors are symbolic and have no values. "
    "To stop for each element, launch with `eagerTfData` or --eager-tf-data."
)
_EAGER = (
    "tf.data runs its functions eagerly, which also turns off its parallelism and prefetching.\n"
)
_NODE = re.compile(r"\[\[(?:\{\{node )?([\w./-]+)")

#: For each of the latest functions traced, the user's line that made each op.
_ops: deque[dict[str, str]] = deque(maxlen=256)
_is_eager = False


def adapt_tracing(structured_function: Any) -> None:
    """In debug mode a function is first traced with symbolic values, only to learn the shape of its
    result, and then runs for each element. The first pass is no element, so nothing stops in it.
    """
    debug_mode = structured_function.debug_mode
    wrapper = structured_function.StructuredFunctionWrapper
    bool(debug_mode.DEBUG_MODE)  # Fails here, and not in the program, on a version without it.

    def mute(*_call: object) -> None:
        _runtime.mute_thread(debug_mode.DEBUG_MODE)

    def unmute(*_call: object) -> None:
        _runtime.mute_thread(-debug_mode.DEBUG_MODE)

    def on_traced(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
        unmute()
        if _runtime.has_client() and not debug_mode.DEBUG_MODE:
            _note_ops(arguments[0].function)

    def choose_mode() -> None:
        global _is_eager
        is_wanted = "true" in (
            os.environ.get("DAPDBG_EAGER_TF_DATA"),
            session.option("eagerTfData"),
        )
        if is_wanted != _is_eager:
            _is_eager = is_wanted
            debug_mode.toggle_debug_mode(is_wanted)
        if is_wanted:
            _runtime.output("important", _EAGER, _EAGER)

    pipeline.add_reader(wrapper.__init__, _read_tracing)
    wrapper.__init__ = _runtime.Intercept(
        wrapper.__init__, before=mute, after=on_traced, failed=unmute
    )
    failures.explainers.append(_explain_op)
    session.listeners.append(choose_mode)
    choose_mode()


def _read_tracing(_frame: FrameType, position: pipeline.Position) -> None:
    position.stage, position.remark = "trace", _SYMBOLIC


def _note_ops(function: Any) -> None:
    """It is done now since an iterator can outlive its dataset, and so the graph."""
    graph = getattr(function, "graph", None)
    outside = pipeline.user_sites(sys._getframe(), most=1)
    places = {}
    for op in graph.get_operations() if graph is not None else ():
        frames = [each for each in op.traceback or () if _runtime.owner_of(each.filename) == "user"]
        if frames or outside:
            path, line = (frames[-1].filename, frames[-1].lineno) if frames else outside[0][1:]
            if (rewrite := generated.rewrites.get(path)) is not None:
                path, line = rewrite.origin_of(line)
            places[op.name] = f"{path}:{line}"
    _ops.append(places)


def _explain_op(exception: BaseException, _position: pipeline.Position) -> str:
    """An op's name is unique only in its function, and the error does not say which that is."""
    if not type(exception).__module__.startswith("tensorflow."):
        return ""
    for name in _NODE.findall(str(exception)):
        if found := list(dict.fromkeys(places[name] for places in _ops if name in places)):
            return f"The op {name} was made at {' or '.join(found[-5:])}."
    return ""
