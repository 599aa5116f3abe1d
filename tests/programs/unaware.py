"""Ordinary programs whose output a debugger could change."""

import multiprocessing
import sys
from unittest import mock


class Static(multiprocessing.Process):
    @staticmethod
    def run():
        print("ran")


def static_run():
    (process := Static()).start()
    process.join()
    print(type(vars(Static)["run"]).__name__)


def dill_thread():
    import threading

    import dill

    print(len(dill.dumps(threading.Thread(target=print))) > 0)


def own_console():
    import code

    console = code.InteractiveInterpreter()
    console.write = lambda text: print("wrote", "ZeroDivisionError" in text)
    console.runsource("1 / 0")


def mocked():
    import os

    wait = os.waitpid
    with mock.patch("builtins.open") as opened, mock.patch("os.listdir") as listed:
        if (child := os.fork()) == 0:
            os._exit(opened.call_count + listed.call_count)
        print(wait(child, 0)[1], opened.call_count, listed.call_count)


def keyword_calls():
    from concurrent.futures import process

    import torch.utils.data as data

    loader = data.DataLoader(dataset=range(2))
    print(list(data.dataloader._SingleProcessDataLoaderIter(loader=loader)))
    print(repr(process._rebuild_exc(tb="", exc=KeyError())))
    try:
        process._rebuild_exc()
    except TypeError as error:
        print(error)


def pickled_loader():
    import pickle

    from torch.utils.data import DataLoader

    used, fresh = DataLoader(range(4)), DataLoader(range(4))
    list(used)
    print(pickle.dumps(used) == pickle.dumps(fresh))


def freed_cycle():
    import gc
    import weakref

    from torch.utils.data import DataLoader

    class Trainer(list):
        def collate(self, samples):
            return samples

    trainer = Trainer([1, 2])
    trainer.batches = iter(DataLoader(trainer, collate_fn=trainer.collate))
    next(trainer.batches)
    alive = weakref.ref(trainer)
    del trainer
    gc.collect()
    print(alive())


if __name__ == "__main__":
    for case in sys.argv[1:]:
        globals()[case]()
