"""Which line of the user's made a tf.data op that fails with no Python frame."""

from __future__ import annotations

import re
import sys
from collections import deque
from typing import Any

from dapdbg import _runtime
from dapdbg._pipeline import positions
from dapdbg._state import generated, registry
from dapdbg._state.integration import Integration

_NODE = re.compile(r"\[\[(?:\{\{node )?([\w./-]+)")
#: A dataset's own failure names no op, so it is known by its words.
_OWN_FAILURES = {
    "Cannot add tensor to the batch": "BatchDataset",
    "Cannot batch tensors": "BatchDataset",
    "pad to a smaller size": "PaddedBatchDataset",
    "All elements in a batch must have the same rank": "PaddedBatchDataset",
    "corrupted record": "TFRecordDataset",
    "truncated record": "TFRecordDataset",
}

#: For each of the latest functions traced, the user's line that made each op.
_ops: deque[dict[str, str]] = deque(maxlen=256)
#: The user's lines that made the latest datasets of each of those kinds.
_datasets: dict[str, deque[str]] = {kind: deque(maxlen=256) for kind in _OWN_FAILURES.values()}


def adapt(integration: Integration) -> None:
    debug_mode = integration.need("structured_function.debug_mode")

    def on_traced(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
        if _runtime.is_observed() and not debug_mode.DEBUG_MODE:
            _note_ops(arguments[0].function)

    wrapper = "tensorflow.python.data.ops.structured_function:StructuredFunctionWrapper"
    integration.need(wrapper, fields=("function",))
    integration.patch(f"{wrapper}.__init__", "self", after=on_traced)
    integration.patch("DatasetV2.__init__", "self", before=_note_dataset)
    integration.provide(registry.explanations, _explain)


def _note_dataset(arguments: _runtime.Arguments, _keywords: object) -> None:
    kind = type(arguments[0]).__name__.removeprefix("_").removeprefix("Parallel")
    if kind in _datasets:
        sites = positions.user_sites(sys._getframe(), most=1)
        _datasets[kind].extend(f"{path}:{line}" for _, path, line in sites)


def _note_ops(function: Any) -> None:
    """It is done now since an iterator can outlive its dataset, and so the graph."""
    graph = getattr(function, "graph", None)
    outside = positions.user_sites(sys._getframe(), most=1)
    places = {}
    for op in graph.get_operations() if graph is not None else ():
        frames = [each for each in op.traceback or () if _runtime.owner_of(each.filename) == "user"]
        if frames or outside:
            path, line = (frames[-1].filename, frames[-1].lineno) if frames else outside[0][1:]
            if (rewrite := generated.rewrites.get(path)) is not None:
                path, line = rewrite.origin_of(line)
            places[op.name] = f"{path}:{line}"
    _ops.append(places)


def _explain(exception: BaseException, _position: positions.Position) -> str:
    """An op's name is unique only in its function, and the error does not say which that is."""
    if not type(exception).__module__.startswith("tensorflow."):
        return ""
    for name in _NODE.findall(str(exception)):
        if found := list(dict.fromkeys(places[name] for places in _ops if name in places)):
            return f"The op {name} was made at {' or '.join(found[-5:])}."
    for words, kind in _OWN_FAILURES.items():
        if words in str(exception) and (found := list(dict.fromkeys(_datasets[kind]))):
            return f"The {kind} was made at {' or '.join(found[-5:])}."
    return ""
