"""A GPU for a machine with none: host tensors that claim to be on it, and a log of what it does.

PyTorch's Python layer is the real one. Only what would reach the driver is replaced.
"""

import os
import threading

import torch
from torch.cuda.graphs import CUDAGraph

#: "transfer" for a copy of one run of memory, "wait", or "kernel" for all else, which allocates.
calls = []
state = {"error": None, "peak": 0}
_on_device = set()
_main_pid = os.getpid()


def on_device(tensor):
    _on_device.add(tensor.untyped_storage().data_ptr())
    return tensor


def _call(kind):
    calls.append(kind)
    if state["error"]:
        raise RuntimeError(state["error"])


def _logged(method):
    def logged(tensor, *arguments, **keywords):
        if tensor.is_cuda:
            _call("kernel")
        return method(tensor, *arguments, **keywords)

    return logged


def _to_cpu(tensor):
    _call("transfer" if tensor.is_contiguous() else "kernel")
    return torch.clone(tensor)


class _Stream:
    def synchronize(self):
        _call("wait")


torch.Tensor.is_cuda = property(lambda it: it.untyped_storage().data_ptr() in _on_device)
torch.Tensor.device = property(lambda it: torch.device("cuda:0" if it.is_cuda else "cpu"))
torch.Tensor.cpu = _to_cpu
for name in ("min", "max", "sum", "abs", "float", "to", "clone", "tolist", "item", "__repr__"):
    setattr(torch.Tensor, name, _logged(getattr(torch.Tensor, name)))

torch.cuda._initialized = True
torch.cuda._is_in_bad_fork = lambda: os.getpid() != _main_pid
torch.cuda.current_device = lambda: 0
torch.cuda.current_stream = _Stream
torch.cuda.is_current_stream_capturing = lambda: False
torch.cuda.memory_allocated = lambda device: 0
torch.cuda.max_memory_allocated = lambda device: state["peak"]
torch._C._cuda_hasPrimaryContext = lambda device: True
for name in ("__init__", "capture_begin", "capture_end_pre", "capture_end_post", "instantiate"):
    setattr(CUDAGraph.__base__, name, lambda *arguments, **keywords: None)


def new_graph():
    """Past the check that the native class has been initialized."""
    graph = CUDAGraph.__new__(CUDAGraph, keep_graph=True)
    graph._get_rng_state_buffers = list
    return graph


def on_another_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()
