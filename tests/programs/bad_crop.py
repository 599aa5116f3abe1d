"""A shuffled loader, whose sample 7,321 is too small for its crop."""

import torch
from torch.utils.data import DataLoader, Dataset

API_TOKEN = "not-for-the-recording"
RAMP = torch.linspace(0, 1, 32).expand(32, 32)
SUNSET = torch.stack([RAMP.T, RAMP, 1 - RAMP.T])


def crop(image, size):
    top = int(torch.randint(image.shape[1] - size + 1, ()))  # @crop
    return image[:, top : top + size, :size]


class Photos(Dataset):
    def __len__(self):
        return 9000

    def __getitem__(self, index):
        photo = {"path": f"photos/{index}.jpg", "image": SUNSET[:, : 20 if index == 7321 else 32]}
        return crop(photo["image"], 24)


if __name__ == "__main__":
    for batch in DataLoader(Photos(), batch_size=60, shuffle=True, num_workers=2):
        batch.mean()
