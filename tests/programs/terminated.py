"""A parent that is done with a worker that is still at work. The argument says how."""

import multiprocessing
import os
import sys
import time

from helpers import wait_at_gate


class Numbers:
    def __len__(self):
        return 2

    def __getitem__(self, index):
        if index == 1:
            print("went on", flush=True)  # @held
        return 0.0


def pool():
    with multiprocessing.get_context("fork").Pool(1) as workers:
        workers.apply_async(Numbers().__getitem__, [1])
        wait_at_gate()


def exit_with_loader():
    from torch.utils.data import DataLoader

    global batches
    batches = iter(DataLoader(Numbers(), num_workers=2, persistent_workers=True))
    next(batches)
    wait_at_gate()


def lightning():
    import lightning
    import torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(1, 1)

        def training_step(self, _batch, _index):
            if self.global_rank == 1:
                wait_at_gate()
                os._exit(1)
            Numbers()[1]
            time.sleep(600)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    quiet = {"barebones": True, "accelerator": "cpu"}
    lightning.Trainer(devices=2, strategy="ddp", **quiet).fit(Model(), [torch.ones(1)])


globals()[sys.argv[1]]()
