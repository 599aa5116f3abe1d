import io

import numpy
import torch
from PIL import Image
from stopwatch import serve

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
serve(epoch=lambda: list(short), images=lambda: list(images))
last()
