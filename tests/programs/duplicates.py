"""Loaders that repeat their data, and loaders that only seem to. The arguments name the cases."""

import os
import random
import sys

import numpy
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, get_worker_info

JITTER = random.Random(0)


class Noise(Dataset):
    def __init__(self, draw):
        self.rng = numpy.random.default_rng(0)
        self.unused = numpy.random.RandomState(0)
        self.draw = draw

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.draw(self, index)


class Lines(IterableDataset):
    def __init__(self, share, count=80):
        self.share, self.count = share, count

    def __iter__(self):
        yield from self.share(list(range(self.count)))


class FewLines(Lines):
    pass


class RankLines(Lines):
    pass


def read(dataset, epochs=1, workers=2, **settings):
    loader = DataLoader(dataset, 2, num_workers=workers, **settings)
    for _ in range(epochs):
        print(sum(float(batch.sum()) for batch in loader), flush=True)


def own(dataset, index):
    return dataset.rng.random()


def every_global(dataset, index):
    return random.random() + numpy.random.rand() + float(torch.rand(()))


def by_index(dataset, index):
    random.seed(index), numpy.random.seed(index), torch.manual_seed(index)
    return every_global(dataset, index)


def seed_own(worker):
    get_worker_info().dataset.rng = numpy.random.default_rng(torch.initial_seed())


def shuffle_and_share(lines, seed=0):
    random.seed(seed)
    random.shuffle(lines)
    return lines[get_worker_info().id :: 2]


def repeating():
    read(Subset(Noise(own), range(8)), epochs=2)
    read(Noise(lambda dataset, index: JITTER.random()), epochs=2, workers=1)
    read(Noise(every_global), epochs=2, worker_init_fn=numpy.random.seed)
    read(Lines(list), epochs=2)
    read(FewLines(list, 6))


def sound():
    read(Noise(own), epochs=2, worker_init_fn=seed_own)
    read(Noise(own), epochs=2, workers=0)
    read(Noise(every_global), epochs=2)
    read(Noise(every_global), epochs=2, persistent_workers=True)
    read(Noise(by_index), epochs=2)
    read(Lines(shuffle_and_share), epochs=2)
    read(Lines(lambda lines: [0] * 40))
    for first in (0, 1):
        read(Lines(lambda lines, first=first: lines[(get_worker_info().id + first) % 2 :: 2]))
    for workers in (0, 1):
        read(Noise(own), workers=workers)


def ranks():
    """Two processes stand for the ranks, which is all that `torchrun` would add."""
    for rank in (0, 1):
        if (child := os.fork()) == 0:
            os.environ.update(RANK=str(rank), WORLD_SIZE="2")
            torch.manual_seed(0)
            read(Noise(lambda dataset, index: torch.rand(())), workers=1)
            torch.manual_seed(rank)
            read(Noise(every_global), workers=1)
            read(Lines(lambda lines, rank=rank: lines[rank::2]), workers=0)
            read(RankLines(list), workers=0)
            os._exit(0)
        os.waitpid(child, 0)


if __name__ == "__main__":
    torch.manual_seed(0)
    for case in sys.argv[1:]:
        globals()[case]()
