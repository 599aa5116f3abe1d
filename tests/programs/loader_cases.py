"""Many DataLoader cases in one start of torch. The arguments name those to run."""

import os
import sys

import torch
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, Subset


class Numbers(Dataset):
    def __init__(self, start):
        self.start = start

    def __len__(self):
        return 10

    def __getitem__(self, index):
        try:
            1 / 0
        except ZeroDivisionError:
            pass
        return self.start + index  # @number


class Rebinds(Numbers):
    def __getitem__(self, index):
        index = index - 3
        return 6 // index  # @rebinds


class Stream(IterableDataset):
    def __iter__(self):
        for number in range(6):
            yield torch.zeros(2 if number == 4 else 1)  # @stream


def nested():
    os.environ.update(RANK="1", WORLD_SIZE="2")
    dataset = Subset(Subset(ConcatDataset([Numbers(0), Numbers(100)]), range(8, 16)), [1, 0, 6, 5])
    loader = DataLoader(dataset, 2, num_workers=2, persistent_workers=True)  # @nested-loader
    for _ in range(2):
        print([batch.tolist() for batch in loader])
    del os.environ["RANK"]


def spawned():
    loader = DataLoader(Rebinds(0), 5, num_workers=1, multiprocessing_context="spawn")
    print([batch.tolist() for batch in loader])


def stream():
    print([len(batch) for batch in DataLoader(Stream(), 3, num_workers=1)])


def handled():
    try:
        list(DataLoader(Rebinds(0), 5))
    except ZeroDivisionError:
        print("handled")


def fail_to_start(worker):
    raise OSError("no database")  # @start


def start():
    try:
        list(DataLoader(Numbers(0), num_workers=1, worker_init_fn=fail_to_start))
    except OSError:
        print("did not start")


class Broken(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient.view(7)  # @backward


def hook(gradient):
    return gradient.view(7)  # @hook


def autograd():
    x = torch.ones(2, requires_grad=True)
    x.register_hook(hook)
    for y in (Broken.apply(x), x * 2):
        try:
            y.sum().backward()
        except RuntimeError:
            print("no gradient")


def reraised():
    list(DataLoader(Rebinds(0), 5, num_workers=1))


def inlined(x):
    return x + 1  # @inlined


def compiled():
    runs = []

    def backend(graph, _inputs):
        return lambda *inputs: runs.append(1) or graph(*inputs)

    function = torch.compile(lambda x: inlined(x) * 2, backend=backend, fullgraph=True)
    for number in range(4):
        value = int(function(torch.tensor(number)))
        print(value, len(runs))  # @compiled


if __name__ == "__main__":
    for case in sys.argv[1:]:
        globals()[case]()
