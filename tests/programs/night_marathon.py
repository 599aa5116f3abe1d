"""night_marathon.py CASE: ten million quick samples. It waits after one million, and after all."""

import sys

from helpers import wait_at_gate
from torch.utils.data import DataLoader, Dataset


class Numbers(Dataset):
    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        return index


class Longest(Numbers):
    """For one worker that lives to the end, and does the waiting."""

    def __len__(self):
        return 10_000_000

    def __getitem__(self, index):
        if index in (1_000_000, 9_999_999):
            wait_at_gate()
        return index


def epochs():
    loader = DataLoader(Numbers(), 500, num_workers=2, collate_fn=len)
    for epoch in range(1, 101):
        assert sum(loader) == 100_000
        if epoch in (10, 100):
            wait_at_gate()


def one_epoch():
    assert sum(DataLoader(Longest(), 200, num_workers=1, collate_fn=len)) == 10_000_000


globals()[sys.argv[1]]()
