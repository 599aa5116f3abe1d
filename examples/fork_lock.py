"""A worker inherits a lock that was held when it was forked, and hangs on sample 5."""

import threading

from torch.utils.data import DataLoader, Dataset

cache_lock = threading.Lock()


class Images(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        name = f"{index}.png"
        if index == 5:
            cache_lock.acquire()  # @acquire
            cache_lock.release()
        return name


with cache_lock:
    batches = iter(DataLoader(Images(), 2, num_workers=2, multiprocessing_context="fork"))
for batch in batches:
    print(batch, flush=True)
