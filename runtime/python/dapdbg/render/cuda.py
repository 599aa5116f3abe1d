"""Reads PyTorch's CUDA tensors without launching a kernel or allocating on the device."""

from __future__ import annotations

import sys

from dapdbg._state import cuda_captures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Up to this many elements, one copy that takes in the gaps of a view is quicker than several.
_MOST_WITH_GAPS = 1 << 20

# What `Statistics.add` holds at once for each element of a chunk, with room to spare.
_SCRATCH_BYTES_PER_ELEMENT = 64
_SMALLEST_DEVICE_CHUNK = 1 << 18
_LARGEST_DEVICE_CHUNK = 1 << 24


def why_unusable() -> str:
    """Why no CUDA call may be made now, if that is known. It makes none itself."""
    if sys.modules["torch.cuda"]._is_in_bad_fork():
        return "CUDA cannot be used in a forked process"
    return cuda_captures.REASON if cuda_captures.is_capturing() else ""


class QueuedWork:
    """What the thread that makes this has queued on its stream. Another thread can wait for it."""

    __slots__ = ("_error", "_stream")

    def __init__(self) -> None:
        self._stream: Any = None
        self._error = ""
        cuda: Any = sys.modules.get("torch.cuda")
        if not getattr(cuda, "_initialized", False):
            return
        try:
            # Asking for the stream of a device with no context would create one.
            has_context = sys.modules["torch"]._C._cuda_hasPrimaryContext
            if why_unusable() or not has_context(cuda.current_device()):
                return
            if cuda.is_current_stream_capturing():  # Begun from C++, or before we were loaded.
                self._error = cuda_captures.REASON
            else:
                self._stream = cuda.current_stream()
        except Exception as error:
            self._error = str(error)

    def wait(self) -> None:
        """Raises if the device cannot be read, as after a device-side assert."""
        if self._error:
            raise RuntimeError(self._error)
        if self._stream is not None:
            with cuda_captures.Reading():
                self._stream.synchronize()


def to_host(tensor: Any) -> Any:
    """The tensor in host memory. It must be detached, and need not be on a device.

    PyTorch would first pack a view that has gaps, on the device. A plain run of memory needs no
    more than a transfer, so the run that holds the view is copied, and viewed again on the host.
    """
    if not tensor.is_cuda:
        return tensor
    torch = sys.modules["torch"]
    if tensor.is_conj():
        return to_host(tensor.conj()).conj()
    if tensor.is_neg():
        return -to_host(torch._neg_view(tensor))
    span = span_of(tensor)
    if span <= max(2 * tensor.numel(), _MOST_WITH_GAPS):
        with cuda_captures.Reading():
            run = tensor.as_strided((span,), (1,)).cpu()
        return run.as_strided(tensor.shape, tensor.stride())
    axis = max((at for at in range(tensor.ndim) if tensor.shape[at] > 1), key=tensor.stride)
    return torch.cat([to_host(half) for half in tensor.chunk(2, axis)], axis)


def span_of(tensor: Any) -> int:
    """How many elements of its storage lie from a tensor's first to its last."""
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return int(sum((size - 1) * step for size, step in axes)) + 1 if tensor.numel() else 0


def device_chunk_size(tensor: Any) -> int:
    """How many elements the device can scan at once below the job's peak memory, or 0."""
    cuda = sys.modules["torch.cuda"]
    spare = cuda.max_memory_allocated(tensor.device) - cuda.memory_allocated(tensor.device)
    size: int = min(spare // _SCRATCH_BYTES_PER_ELEMENT, _LARGEST_DEVICE_CHUNK)
    return size if size >= _SMALLEST_DEVICE_CHUNK else 0
