"""`many_workers.py COUNT`: a DataLoader whose workers each wait on storage for 4 s an epoch."""

import sys
import time
import warnings

from stopwatch import serve
from torch.utils.data import DataLoader

WORKERS = int(sys.argv[1])


class Remote:
    def __len__(self) -> int:
        return 16 * WORKERS

    def __getitem__(self, index: int) -> int:
        time.sleep(0.25)
        return index


def last() -> None:
    return  # @last


warnings.simplefilter("ignore")  # That there are more workers than cores.
loader = DataLoader(
    Remote(),
    4,
    num_workers=WORKERS,
    persistent_workers=True,
    multiprocessing_context="fork",
    collate_fn=list,
)
serve(epoch=lambda: list(loader))
last()
