"""Loaders of every shape. Each sample prints the name that `pipeline` should have for it."""

import os

import numpy
from torch.utils.data import ConcatDataset, DataLoader, IterableDataset, Subset, get_worker_info


def note(sample=None, item=None):
    info = get_worker_info()
    worker = info and info.id
    os.write(1, f"saw {sample} {item} {worker}\n".encode())  # @note


class Numbers:
    def __len__(self):
        return 40

    def __getitem__(self, index):
        note(int(index))
        return index


class Shifted:
    """It agrees with the dataset inside on its first samples."""

    def __init__(self):
        self.inner = Numbers()

    def __len__(self):
        return 20

    def __getitem__(self, index):
        return self.inner[index if index < 10 else index + 20]


class Nesting(Numbers):
    def __getitem__(self, index):
        note(index)
        return sum(DataLoader(Subset(Numbers(), [7, 9]), batch_size=None)), note(index) or 0


class Stream(IterableDataset):
    def __iter__(self):
        for item in range(40):
            note(item=item)
            yield item


DATASETS = [
    Numbers(),
    Subset(Subset(Numbers(), numpy.arange(40)[::-1]), range(5, 40)),
    ConcatDataset([Numbers(), Numbers()]),
    Shifted(),
    Nesting(),
    Stream(),
]
for dataset in DATASETS:
    for options in ({"batch_size": 4}, {"batch_size": None}, {"batch_size": 4, "num_workers": 2}):
        list(DataLoader(dataset, **options))
