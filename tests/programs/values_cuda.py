"""CUDA tensors when they can be read, and in each state in which they cannot."""

import os

import torch
from cuda_stand_in import calls, new_graph, on_another_thread, on_device, state


class Printer:
    def __repr__(self):
        return f"Printer({tensors['tiny']!r})"


def look(**shown):
    calls.clear()
    return shown  # @look


torch.set_num_threads(1)
large = on_device(torch.ones(3, 1024, 1024))
large[2, 1000, 7] = torch.nan
tensors = {
    "tiny": on_device(torch.tensor([0.5, 2.0])),
    "strided": on_device(torch.arange(60.0)).view(3, 4, 5).permute(2, 0, 1)[1:, :, ::2],
    "far_apart": large[:, 1000, 7],
    "conjugate": on_device(torch.tensor([1 + 2j])).conj(),
    "large": large,
}
look(**tensors)

graph = new_graph()
on_another_thread(graph.capture_begin)
look(**tensors, printer=Printer())
on_another_thread(graph.capture_end)

if os.fork() == 0:
    look(**tensors)
    os._exit(0)
os.wait()

state["error"] = "CUDA error: device-side assert triggered\nSearch for `cudaErrorAssert`."
look(**tensors)
