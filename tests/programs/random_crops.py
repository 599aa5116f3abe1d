"""Four epochs of unseeded random crops. One crop of sample 7,321, in the last, is a bad one."""

import doom
import torch
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import RandomCrop

PICTURE = torch.arange(200 * 200).view(1, 200, 200)


class Crops(Dataset):
    def __init__(self):
        self.crop = RandomCrop(4)
        self.epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __len__(self):
        return 9000

    def __getitem__(self, index):
        patch = self.crop(PICTURE)  # @crop
        corner = divmod(int(patch[0, 0, 0]), 200)
        if (self.epoch, index) == (3, 7321):
            doom.check(corner, is_time=True)  # @check
        return patch


dataset = Crops()
loader = DataLoader(dataset, 60, shuffle=True, num_workers=2, multiprocessing_context="fork")
for epoch in range(4):
    dataset.set_epoch(epoch)
    for _ in loader:
        pass
    print("finished epoch", epoch, flush=True)
