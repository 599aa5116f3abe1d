"""Each worker gets a copy of `self.rng`, so both draw the same numbers. Turn on `duplicateData`."""

import numpy
from torch.utils.data import DataLoader, Dataset


class Noise(Dataset):
    def __init__(self):
        self.rng = numpy.random.default_rng(0)

    def __len__(self):
        return 16

    def __getitem__(self, index):
        return self.rng.random()


loader = DataLoader(Noise(), 4, num_workers=2, multiprocessing_context="fork")
print(*loader, sep="\n")
