"""A worker dies on sample 5, as it would if the kernel ran out of memory."""

import os
import signal

import torch


class Greedy(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        if index == 5:
            os.kill(os.getpid(), signal.SIGKILL)
        return index


if __name__ == "__main__":
    print(list(torch.utils.data.DataLoader(Greedy(), batch_size=4, num_workers=2)))
