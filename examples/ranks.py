"""Each rank has two workers, and all four draw the same "random" numbers. Run it with torchrun."""

import random

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset


class Noise(Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        generator = random.Random(torch.initial_seed() // 1000)
        return generator.random()  # @sample


dist.init_process_group("gloo")
torch.manual_seed(0)
loader = DataLoader(Noise(), num_workers=2, persistent_workers=True, multiprocessing_context="fork")
total = sum(loader)
dist.all_reduce(total)  # @reduce
print(f"rank {dist.get_rank()} is done", flush=True)
dist.destroy_process_group()
