"""Loaders with bad samples. The arguments name the cases."""

import contextlib
import random
import signal
import sys

import torch
from torch.utils.data import DataLoader, IterableDataset


class Numbers:
    def __init__(self, size, bad=()):
        self.size, self.bad = size, bad

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        noise = random.random()  # @entry
        return index + 0 * noise / (index not in self.bad)  # @divide


class Batched(Numbers):
    def __getitems__(self, indices):
        return [self[index] for index in indices]


class Stream(IterableDataset):
    def __iter__(self):
        numbers = random.sample(range(6), 6)
        return (torch.full([1 + (number == 4)], number) for number in numbers)


def show(loader):
    print(
        [
            batch.int().flatten().tolist() if torch.is_tensor(batch) else int(batch)
            for batch in loader
        ]
    )


def alone():
    show(DataLoader(Numbers(4, [1]), 2))


def handled():
    try:
        show(DataLoader(Numbers(4, [1]), 2))
    except (KeyError, ArithmeticError):
        print("handled")
    with contextlib.suppress(ZeroDivisionError):
        show(DataLoader(Numbers(4, [1]), 2))


def passed_on():
    try:
        alone()
    except KeyError:
        pass
    except Exception:
        print("cleaning up")
        raise


def epochs():
    loader = DataLoader(Numbers(6, [3]), 2, num_workers=2, persistent_workers=True)
    for _ in range(3):
        show(loader)


def stream():
    loader = DataLoader(Stream(), 6, num_workers=1)
    for _ in range(2):
        print(sorted(next(iter(loader)).flatten().tolist()))


def pairs():
    class Items(IterableDataset):
        def __iter__(self):
            return (torch.full([1 + (number in (2, 5))], number) for number in range(8))

    for workers in (0, 1):
        show(DataLoader(Items(), 2, num_workers=workers))


def shapes_of_loader():
    show(DataLoader(Numbers(4, [0, 1]), 2))
    show(DataLoader(Numbers(3, [1]), None))
    show(DataLoader(Batched(4, [2]), 2, num_workers=1))


def hopeless():
    show(DataLoader(Numbers(1000, range(0, 1000, 2)), 10))


def phases():
    loaders = {
        phase: DataLoader(Numbers(2, bad), 2) for phase, bad in (("train", [1]), ("val", []))
    }
    for loader in [*loaders.values()] * 2:
        show(loader)


def all_bad():
    show(DataLoader(Numbers(4, range(4)), 2))


def preempted():
    class Slow(Numbers):
        def __getitem__(self, index):
            signal.raise_signal(signal.SIGALRM)

    def preempt(_number, _frame):
        raise TimeoutError

    signal.signal(signal.SIGALRM, preempt)
    try:
        show(DataLoader(Slow(2), 2))
    except TimeoutError:
        print("preempted")


def array_batches():
    batches = torch.arange(600).reshape(20, 30).numpy()
    print(sum(map(len, DataLoader(Numbers(600, range(0, 600, 20)), batch_sampler=batches))))


def previewed():
    preview = next(iter(DataLoader(Numbers(9), 2)))
    both = torch.utils.data.ConcatDataset([Numbers(2), Numbers(2)])
    for values in DataLoader(both, 4):
        values = values.float()
        step(values)


def consumed():
    random.seed(1)
    for epoch in range(2):
        for batch in DataLoader(Numbers(6), 3, sampler=[5, 3, 1, 0, 2, 4], num_workers=1):
            step(batch.clone())
    print(random.random())


def step(values):
    return values.sum()  # @step


for case in sys.argv[1:]:
    globals()[case]()
