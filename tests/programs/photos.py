"""An ImageFolder behind random_split and a wrapper. dog/003.jpg is cut short, and cat/005.jpg grey.

The arguments are the number of workers, and whether the transforms normalize.
"""

import pathlib
import sys

import numpy
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset, random_split
from torchvision import transforms
from torchvision.datasets import ImageFolder


class Augmented(Dataset):
    def __init__(self, base, transform):
        self.base, self.transform = base, transform

    def __len__(self):
        return len(self.base)

    def __getitem__(self, index):
        image, label = self.base[len(self) - 1 - index]  # @wrapper
        return self.transform(image), label


def read(path):
    image = Image.open(path)
    image.load()
    return image


def make_photos():
    noise = numpy.random.default_rng(0).integers(0, 255, (64, 64, 3), dtype="uint8")
    for path in (
        pathlib.Path(f"photos/{kind}/{n:03}.jpg") for kind in ("cat", "dog") for n in range(8)
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise).convert("L" if path.match("cat/005.jpg") else "RGB").save(path)
    cut = pathlib.Path("photos/dog/003.jpg")
    cut.write_bytes(cut.read_bytes()[:1500])


make_photos()
steps = [transforms.Resize(16), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
if sys.argv[2] == "normalize":
    steps.append(transforms.Normalize([0.5] * 3, [0.2] * 3))
torch.manual_seed(0)
training, _ = random_split(ImageFolder("photos", loader=read), [16, 0])
loader = DataLoader(Augmented(training, transforms.Compose(steps)), 4, num_workers=int(sys.argv[1]))
for epoch in range(2):
    print([len(labels) for _, labels in loader])
