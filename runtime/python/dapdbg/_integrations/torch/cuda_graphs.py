"""Tells `_state/cuda_captures.py` when PyTorch captures a CUDA graph, also for `torch.compile`."""

from __future__ import annotations

from dapdbg._state import cuda_captures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def adapt_cuda(integration: Integration) -> None:
    _watch(integration, "CUDAGraph")


def adapt_accelerator(integration: Integration) -> None:
    _watch(integration, "Graph")


def _watch(integration: Integration, graph: str) -> None:
    integration.patch(f"{graph}.capture_begin", "self", before=_begin, failed=_end)
    for name in ("capture_end", "reset"):
        integration.patch(f"{graph}.{name}", "self", after=_end, failed=_end)
    # The first half of `capture_end`, in the versions that have it.
    if integration.has(first_half := f"{graph}.capture_end_pre"):
        integration.patch(first_half, "self", after=_end, failed=_end)


def _begin(arguments: Arguments, *_call: object) -> None:
    cuda_captures.begin(arguments[0])


def _end(arguments: Arguments, *_call: object) -> None:
    cuda_captures.end(arguments[0])
