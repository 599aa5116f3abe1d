"""DataLoaders that are hard to profile, for forking_server.py or as `profiled_loaders.py NAME`."""

import contextlib
import cProfile
import functools
import multiprocessing
import os
import pstats
import signal
import sys
import time
import zlib

import torch
from slow_loaders import Samples, train
from torch.utils.data import DataLoader


def nap(milliseconds, value):
    time.sleep(milliseconds / 1000)
    return value


def napping(milliseconds):
    return Samples(functools.partial(nap, milliseconds))


def _rank(rank, together):
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(together.parties))
    loader = DataLoader(napping(20 if rank == 1 else 1), 4, num_workers=1, collate_fn=list)
    for _ in zip(range(12), loader, strict=False):
        time.sleep(0.02)
        together.wait()


def ranks():
    """Rank 1 has slow storage, and the others wait for it at each step."""
    context = multiprocessing.get_context("fork")
    together = context.Barrier(3)
    processes = [context.Process(target=_rank, args=(rank, together)) for rank in range(3)]
    for step in (context.Process.start, context.Process.join):
        for process in processes:
            step(process)


def under_torchrun():
    torch.distributed.init_process_group("gloo")
    milliseconds = 20 if torch.distributed.get_rank() == 1 else 1
    loader = DataLoader(napping(milliseconds), 4, num_workers=1, collate_fn=list)
    for _ in zip(range(20), loader, strict=False):
        time.sleep(0.02)
        torch.distributed.all_reduce(torch.ones(1))
    torch.distributed.destroy_process_group()


class Pause(torch.nn.Module):
    def forward(self, value):
        return nap(8, value)


class Listed:
    """Each kind of callable, in a list of the user's own."""

    def __init__(self):
        def delay(milliseconds):
            return lambda value: nap(milliseconds, value)

        self.block = os.urandom(400_000)
        self.steps = [delay(4), delay(16), Pause(), zlib.compress]

    def __reduce__(self):
        return Listed, ()

    def __len__(self):
        return 60

    def __getitem__(self, index):
        value = self.block
        for step in self.steps:
            value = step(value)
        return index


def own_list(context="fork"):
    list(DataLoader(Listed(), 4, num_workers=2, collate_fn=list, multiprocessing_context=context))


def no_workers():
    return train(napping(5), 1, num_workers=0)


def killed_worker():
    def load(index):
        if index == 9:
            time.sleep(0.8)
            os.kill(os.getpid(), signal.SIGKILL)
        return nap(10, index)

    with contextlib.suppress(RuntimeError):
        list(DataLoader(Samples(load), 2, num_workers=1, collate_fn=list))


def beside_other_profilers():
    """How many of its 40 samples and 11 calls for a batch each of those has counted."""
    loader = DataLoader(Samples(functools.partial(nap, 10), 40), 4)
    with torch.profiler.profile() as of_torch, cProfile.Profile() as of_python:
        list(loader)
    calls = {name: row[0] for (_, _, name), row in pstats.Stats(of_python).stats.items()}
    events = [each for each in of_torch.events() if each.name.startswith("enumerate(DataLoader)")]
    return {"cProfile": calls["nap"], "torch": len(events)}


def under_lightning():
    import lightning
    from lightning.pytorch import profilers

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            return (self.weight * batch).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.0)

    summaries = []
    for kind in (profilers.SimpleProfiler, profilers.AdvancedProfiler, profilers.PyTorchProfiler):
        quiet = {"enable_progress_bar": False, "enable_checkpointing": False, "logger": False}
        profiler = kind(dirpath=".", filename=kind.__name__)
        loader = DataLoader(Samples(functools.partial(nap, 20), 48), 4, num_workers=1)
        lightning.Trainer(max_epochs=1, profiler=profiler, **quiet).fit(Model(), loader)
        with open(f"fit-{kind.__name__}.txt") as summary:
            summaries.append(summary.read())
    return summaries


def crowd(workers):
    dataset = Samples(functools.partial(nap, 1000), 2 * workers)
    list(DataLoader(dataset, 1, num_workers=workers, collate_fn=list))


def endless():
    for number, _ in enumerate(DataLoader(napping(10), 4, num_workers=2, collate_fn=list)):
        if number == 3:
            print("running", flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
