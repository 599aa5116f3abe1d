"""Two ranks. A sample of rank 1 fails, and rank 0 then fails in the collective that awaits it."""

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset


class Photos(Dataset):
    def __len__(self):
        return 100

    def __getitem__(self, index):
        if (dist.get_rank(), index) == (1, 37):
            raise ValueError("bad photo")  # @raise
        return torch.tensor(index)


dist.init_process_group("gloo")
for batch in DataLoader(Photos(), 4, num_workers=1, multiprocessing_context="fork"):
    dist.all_reduce(batch)
