"""Each sample spends 100 ms on a download and 5 ms on augmentation."""

import time

from torch.utils.data import DataLoader


def augment(value):
    end = time.thread_time() + 0.005
    while time.thread_time() < end:
        pass
    return value


class Remote:
    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        time.sleep(0.1)  # @download
        return augment(index)


for number, _batch in enumerate(DataLoader(Remote(), 2, num_workers=2)):
    if number == 0:
        print("loading", flush=True)
