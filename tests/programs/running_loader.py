"""A DataLoader whose two workers each wait at the gate before their first sample."""

import os

import helpers
import torch


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 20

    def __getitem__(self, index):
        if index in (0, 2):
            os.write(1, b"worker %d\n" % os.getpid())
            helpers.wait_at_gate()
        return index * index  # @getitem


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(
        Squares(), batch_size=2, num_workers=2, multiprocessing_context="fork"
    )
    print("sum", sum(int(batch.sum()) for batch in loader))
