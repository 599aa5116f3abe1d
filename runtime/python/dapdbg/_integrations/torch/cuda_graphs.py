"""Tells `_state/cuda_captures.py` when PyTorch captures a CUDA graph, also for `torch.compile`."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._state import cuda_captures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments

#: `capture_end_pre` is the first half of `capture_end`, in the versions that have it.
_ENDINGS = ("capture_end", "capture_end_pre", "reset")


def adapt(graphs: Any) -> None:
    """For `torch.cuda.graphs` and `torch.accelerator.graphs`."""
    graph = getattr(graphs, "CUDAGraph", None) or graphs.Graph
    graph.capture_begin = _runtime.Intercept(graph.capture_begin, before=_begin, failed=_end)
    for name in vars(graph).keys() & _ENDINGS:
        setattr(graph, name, _runtime.Intercept(getattr(graph, name), after=_end, failed=_end))


def _begin(arguments: Arguments, *_call: object) -> None:
    cuda_captures.begin(arguments[0])


def _end(arguments: Arguments, *_call: object) -> None:
    cuda_captures.end(arguments[0])
