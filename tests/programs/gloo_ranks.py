"""Two ranks under torchrun. The group's time-out is 3 s."""

import os
import signal
from datetime import timedelta

import torch
import torch.distributed as dist
from helpers import wait_at_gate

dist.init_process_group("gloo")
group = dist.new_group(timeout=timedelta(minutes=1))
dist.set_timeout(timedelta(seconds=3), group)
rank = dist.get_rank()
dist.barrier()


def total():
    value = torch.tensor(rank + 1)
    dist.all_reduce(value, group=group)
    return int(value)


def pass_on():
    (dist.send if rank == 1 else dist.recv)(torch.zeros(1), 1 - rank)


pass_on()
first = total()  # @held
second = total()  # @together
print(f"rank {rank}: {first} {second}\n", end="", flush=True)  # @after
pass_on()

if rank == 0:
    try:
        total()
    except RuntimeError:
        print("rank 0 timed out\n", end="", flush=True)
    wait_at_gate()
    wait_at_gate()
    os._exit(3)
wait_at_gate()
print("rank 1 is last")  # @last
signal.pause()
