import time

from helpers import wait_at_gate
from torch.utils.data import DataLoader, Dataset


class Numbers(Dataset):
    def __init__(self, case):
        self.case = case

    def __len__(self):
        return 2

    def __getitem__(self, index):
        if self.case == "hang":
            time.sleep(600)
        if index == 1:
            return 10  # @second
        return 0


def loader(case, **options):
    return DataLoader(Numbers(case), num_workers=2, multiprocessing_context="fork", **options)


print([int(batch) for batch in loader("timeout", timeout=3)], flush=True)

batches = iter(loader("drop"))
next(batches)
wait_at_gate()
del batches
print("dropped", flush=True)

try:
    next(iter(loader("hang", timeout=0.5)))
except RuntimeError as error:
    print(error, flush=True)
