"""Each sample draws from some of the generators, and prints what it drew."""

import random

import numpy
import torch

DRAWS = [
    *[lambda: random.gauss(0, 1), numpy.random.normal] * 2,  # The second of a pair is kept aside.
    *[int, random.random, int, numpy.random.random, lambda: torch.rand(1).item()],
]


class Samples:
    def __len__(self):
        return len(DRAWS)

    def __getitem__(self, index):
        value = DRAWS[index]()
        return value  # @drawn


random.seed(1), numpy.random.seed(1), torch.manual_seed(1)
print([batch.item() for batch in torch.utils.data.DataLoader(Samples(), num_workers=1)])
