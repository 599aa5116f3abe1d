"""Batches and samples in shapes that people give them. The argument names a function."""

import contextlib
import dataclasses
import sys

import numpy
import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader


def load(samples, **options):
    with contextlib.suppress(Exception):
        list(DataLoader(samples, len(samples), num_workers=1, **options))


def pad(batch):
    batch = [sample for sample in batch if sample]
    return pad_sequence([each["ids"] for each in batch]), torch.stack([each["y"] for each in batch])


def padded():
    def samples():
        return [{"ids": torch.ones(length + 1), "y": torch.zeros(2)} for length in range(5)]

    wrong, filtered, lacking = samples(), samples(), samples()
    wrong[3]["y"] = filtered[4]["y"] = torch.zeros(1)
    filtered[1] = None
    del lacking[2]["y"]
    for each in (wrong, filtered, lacking):
        load(each, collate_fn=pad)
    load(samples(), collate_fn=lambda batch: batch[0]["label"])
    load([{"y": 0, "debug": 0}, {"y": 0}, {"y": 0}])


@dataclasses.dataclass
class Sample:
    value: object


def records():
    for pair in (
        (torch.ones(1), torch.tensor([float("nan")])),
        (Image.new("RGB", (2, 2)), Image.new("L", (2, 2))),
        (numpy.str_("a"), numpy.str_("longer")),
    ):
        load([Sample(each) for each in pair], collate_fn=len)


class Table:
    def __getattr__(self, name):
        return self.__getattribute__(name) if name.startswith("_") else {"x": [1, 0]}[name]

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return 1 / self.x[index]


def columns():
    load(Table())


def ragged():
    load([torch.ones(1), torch.ones(2), torch.ones(1)])


class Readings:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return float("nan") if index == 1 else float(index - 2)


def nan():
    list(DataLoader(Readings(), 2, collate_fn=lambda batch: torch.tensor(batch).log()))


globals()[sys.argv[1]]()
