"""A training job that fails in its third epoch. The arguments are the words that are tested for."""

import multiprocessing
import os
import random
import sys

import doom
import numpy
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, get_worker_info

WORDS = sys.argv[1:]
SALT = 0


def start_worker(number):
    global SALT
    SALT = (number, get_worker_info().seed, random.random())
    get_worker_info().dataset.own = numpy.random.default_rng()


class Samples(Dataset):
    def __init__(self, is_late, fails):
        self.is_late, self.fails = is_late, fails
        self.noise = numpy.random.default_rng()
        #: What no `set_epoch` tells of.
        self.size = 0

    def __len__(self):
        return 200

    def __getitem__(self, index):
        numbers = [*doom.draw(), self.noise.random()]  # @sample
        if self.fails:
            doom.check((index, SALT, self.size, numbers), self.is_late.value and index == 77)
        return torch.tensor([index, *numbers])


class Stream(IterableDataset):
    def __init__(self, is_late):
        self.is_late = is_late

    def __iter__(self):
        order = random.sample(range(1000), 100)
        for place, row in enumerate(order):  # @item
            doom.check((row, doom.draw()), self.is_late.value and place == 77 and is_last_worker())
            yield torch.tensor([row])


def is_last_worker():
    worker = get_worker_info()
    return worker is None or worker.id == worker.num_workers - 1


class Collate:
    def __init__(self, is_late):
        self.is_late = is_late

    def __call__(self, samples):
        batch = torch.stack(samples)  # @collate
        doom.check((doom.draw(), batch.tolist()), self.is_late.value and 77 in batch[:, 0])
        return batch


def make_loader(dataset, is_late):
    workers = 0 if "no-workers" in WORDS else 2
    sampler = None
    if "RANK" in os.environ:
        sampler = torch.utils.data.DistributedSampler(dataset, shuffle=False)
    return DataLoader(
        dataset,
        8,
        shuffle="stream" not in WORDS and sampler is None,
        sampler=sampler,
        num_workers=workers,
        collate_fn=Collate(is_late) if "collate" in WORDS else None,
        worker_init_fn=start_worker,
        persistent_workers="persistent" in WORDS,
        multiprocessing_context=("spawn" if "spawn" in WORDS else "fork") if workers else None,
    )


def main():
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
    is_late = multiprocessing.get_context("spawn").Value("b", False)
    samples = Samples(is_late, fails=not {"collate", "step", "validation"} & {*WORDS})
    part = Subset(samples, range(199, -1, -1)) if "subset" in WORDS else samples
    if "split" in WORDS:
        (part,) = torch.utils.data.random_split(samples, [200])
    training = make_loader(Stream(is_late) if "stream" in WORDS else part, is_late)
    validation = make_loader(Samples(is_late, fails=True), is_late)
    for epoch in range(3):
        is_late.value = epoch == 2
        samples.size = epoch if "curriculum" in WORDS else 0
        steps = 0
        for batch in training:
            noise = doom.draw()  # @step
            if "step" in WORDS:
                doom.check((noise, batch.tolist()), is_late.value and 77 in batch[:, 0])
            if "RANK" in os.environ:
                torch.distributed.barrier()
            steps += 1
        print(f"epoch {epoch} took {steps} steps", flush=True)
        for _ in validation if "validation" in WORDS else ():
            pass


if __name__ == "__main__":
    main()
