"""A loader whose dataset and transform have names that look like markup."""

import time

from torch.utils.data import DataLoader

MARKUP = "</script><img src=x onerror=document.title=1>\x1b[2J"


class Step:
    def __call__(self, value):
        time.sleep(0.01)
        return value


class Samples:
    def __init__(self):
        self.steps = [Step()]
        self.paths = [f"{MARKUP}\udcff{number}.png" for number in range(48)]

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        for step in self.steps:
            index = step(index)
        return index


Step.__name__ = Step.__qualname__ = Samples.__name__ = Samples.__qualname__ = MARKUP
for _batch in DataLoader(Samples(), 4, num_workers=2, multiprocessing_context="fork"):
    pass
