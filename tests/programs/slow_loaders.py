"""A DataLoader with one planted cause of slowness, which the first argument names.

It runs for the seconds that the second gives, and prints what its stopwatch saw. A third is JSON
for the loader's keywords. Work is counted in CPU time and a training step is a sleep, so that a
cause stays what it is on a busy machine.
"""

import json
import sys
import threading
import time

import numpy as np
from torch.utils.data import DataLoader


def spin(milliseconds):
    end = time.thread_time() + milliseconds / 1000
    while time.thread_time() < end:
        sum(range(200))


class Step:
    def __call__(self, value):
        spin(self.milliseconds)
        return value


class Crop(Step):
    milliseconds = 0.3


class Elastic(Step):
    milliseconds = 4


class Flip(Step):
    milliseconds = 0.2


class Compose:
    def __init__(self, *steps):
        self.steps = list(steps)

    def __call__(self, value):
        for step in self.steps:
            value = step(value)
        return value


class Samples:
    def __init__(self, make, count=100_000):
        self.make, self.count = make, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.make(index)


def quick(index):
    time.sleep(0.0005)
    return index


def shared_call():
    return Samples(Compose(Crop(), Flip(), Elastic(), Crop())), {}


def storage():
    class Remote(Samples):
        def __getitem__(self, index):
            time.sleep(0.01)  # @download
            return self.make(index)

    return Remote(Compose(Crop(), Flip())), {}


def huge_files():
    class Files:
        def __init__(self):
            self.paths = [f"{number:03}.bin" for number in range(200)]
            for number, path in enumerate(self.paths):
                with open(path, "wb") as file:
                    file.write(bytes(300_000 if number % 100 == 37 else 500))

        def __len__(self):
            return len(self.paths)

        def __getitem__(self, index):
            with open(self.paths[index], "rb") as file:  # @open
                spin(len(file.read()) / 1000)
            return index

    return Files(), {"persistent_workers": True}


def collate():
    def pad(samples):
        spin(30)
        return samples

    return Samples(quick), {"collate_fn": pad}


def huge_batches():
    volume = np.ones(1 << 19, "float32")
    return Samples(lambda _index: volume[:]), {}


def short_epochs():
    return Samples(quick, 64), {"worker_init_fn": lambda _worker: time.sleep(0.3)}


def hog():
    def poll():
        while True:
            sum(range(1000))  # @hog

    threading.Thread(target=poll, name="metrics", daemon=True).start()


def gil_in_consumer():
    hog()
    return Samples(quick), {"launches": 8}


def gil_in_worker():
    return Samples(quick), {"worker_init_fn": lambda _worker: hog()}


def leak():
    kept = []

    def remember(index):
        kept.append(b"x" * 100_000)
        return index

    return Samples(remember), {"step": 0.02}


def copies():
    rows = [[bytes([row % 256]) * 3000 for _ in range(20)] for row in range(2500)]

    def count(index):
        return sum(len(each) for each in rows[index])

    return Samples(count, len(rows)), {"step": 0.04}


def healthy():
    return Samples(Compose(Crop(), Flip())), {"step": 0.1}


# What is left of three of those, once the advice has been taken.


def without_elastic():
    return Samples(Compose(Crop(), Flip(), Crop())), {}


def without_padding():
    return Samples(quick), {}


without_hog = without_padding


def train(dataset, seconds, step=0.004, launches=1, **options):
    """A step lets go of the GIL for each of its `launches`, as it would for a kernel's."""
    # A list of numbers needs no shared memory, whose handles are slow to fetch on a busy machine.
    loader = DataLoader(dataset, 8, **{"num_workers": 2, "collate_fn": list, **options})
    waited = busy = batches = 0
    start = time.perf_counter()
    while (got := time.perf_counter()) < start + seconds:
        asked = None
        for _batch in loader:
            got = time.perf_counter()
            batches += 1
            if asked is not None:
                waited += got - asked
            if got > start + seconds:
                break
            for _ in range(launches):
                time.sleep(step / launches)
            asked = time.perf_counter()
            busy += asked - got
    return {"waitShare": waited / (waited + busy), "batchesPerSecond": batches / (got - start)}


def run(cause, seconds, **changes):
    dataset, options = globals()[cause]()
    return train(dataset, float(seconds), **{**options, **changes})


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[1:3], **json.loads("".join(sys.argv[3:]) or "{}"))))
