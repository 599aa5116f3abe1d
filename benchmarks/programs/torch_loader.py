import time

from stopwatch import fastest, report

started = time.process_time()
import torch  # noqa: E402

import_seconds = time.process_time() - started

import io  # noqa: E402

import numpy  # noqa: E402
from PIL import Image  # noqa: E402

encoded = io.BytesIO()
Image.fromarray(numpy.random.default_rng(0).integers(0, 255, (256, 256, 3), "uint8")).save(
    encoded, "JPEG"
)


class Numbers:
    def __len__(self) -> int:
        return 256

    def __getitem__(self, index: int) -> object:
        return torch.full((16,), index)


class Images(Numbers):
    def __getitem__(self, index: int) -> object:
        image = Image.open(io.BytesIO(encoded.getvalue())).resize((128, 128))
        return torch.from_numpy(numpy.array(image)).permute(2, 0, 1) / 255


def loader(dataset: object, **options: object) -> object:
    return torch.utils.data.DataLoader(dataset, 16, multiprocessing_context="fork", **options)


def last() -> None:
    return  # @last


short = loader(Numbers(), num_workers=4)
images = loader(Images(), num_workers=2, persistent_workers=True)
epoch_seconds = fastest(lambda: list(short), 4, time.perf_counter)
decode_seconds = fastest(lambda: list(images), 4, time.perf_counter)
report(import_torch=import_seconds, epoch=epoch_seconds, images=decode_seconds)
last()
