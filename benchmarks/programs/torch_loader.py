import io
from collections.abc import Callable, Iterator

import numpy
import torch
from PIL import Image
from stopwatch import serve
from torch.utils.data import DataLoader, IterableDataset

encoded = io.BytesIO()
Image.fromarray(numpy.random.default_rng(0).integers(0, 255, (256, 256, 3), "uint8")).save(
    encoded, "JPEG"
)


class Table:
    def __init__(self, size: int) -> None:
        self.rows = torch.rand(size, 16)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> object:
        return self.rows[index]  # @row


class Stream(IterableDataset):  # type: ignore[misc]
    rows = torch.rand(8000, 16)

    def __iter__(self) -> Iterator[object]:
        for index in range(len(self.rows)):
            yield self.rows[index]


class Numbers:
    def __len__(self) -> int:
        return 256

    def __getitem__(self, index: int) -> object:
        return torch.full((16,), index)


class Images:
    def __len__(self) -> int:
        return 64

    def __getitem__(self, index: int) -> object:
        image = Image.open(io.BytesIO(encoded.getvalue())).resize((128, 128))
        return torch.from_numpy(numpy.array(image)).permute(2, 0, 1) / 255


def epoch(dataset: object, batch_size: int, **options: object) -> Callable[[], None]:
    if options:
        options["multiprocessing_context"] = "fork"
    loader = DataLoader(dataset, batch_size, **options)

    def run() -> None:
        for _ in loader:
            pass

    return run


def last() -> None:
    return  # @last


serve(
    table=epoch(Table(8000), 8),
    workers=epoch(Table(400), 8, num_workers=2, persistent_workers=True),
    stream=epoch(Stream(), 8),
    forks=epoch(Numbers(), 16, num_workers=4),
    images=epoch(Images(), 16, num_workers=2, persistent_workers=True),
    million=epoch(range(1_000_000), 8),
)
last()
