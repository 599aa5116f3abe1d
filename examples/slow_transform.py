"""The loop waits for data. Which of four transforms, all with one `__call__`, is to blame?"""

import time

import torch
from torch.utils.data import DataLoader, Dataset


class Transform:
    def __call__(self, image):
        return self.apply(image)


class Crop(Transform):
    def apply(self, image):
        return image[:, 8:-8, 8:-8].clone()


class Flip(Transform):
    def apply(self, image):
        return image.flip(-1)


class Blur(Transform):
    def apply(self, image):
        return torch.nn.functional.avg_pool2d(image, 15, 1, 7)


class Normalize(Transform):
    def apply(self, image):
        return (image - image.mean()) / image.std()


class Images(Dataset):
    def __init__(self):
        self.transforms = [Crop(), Flip(), Blur(), Normalize()]

    def __len__(self):
        return 320

    def __getitem__(self, index):
        time.sleep(0.002)  # Stands for a read from storage.
        image = torch.rand(3, 112, 112)
        for transform in self.transforms:
            image = transform(image)
        return image


if __name__ == "__main__":
    loader = DataLoader(Images(), batch_size=8, num_workers=2)
    for _epoch in range(2):
        for _batch in loader:
            time.sleep(0.01)  # Stands for a step on the GPU.
