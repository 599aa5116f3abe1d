"""`torch_profiler.py PROGRAM` runs it under PyTorch's profiler, and never makes the report."""

import runpy
import sys

import torch

del sys.argv[0]
profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])
profiler.start()
assert torch.autograd._profiler_enabled()
runpy.run_path(sys.argv[0], run_name="__main__")
