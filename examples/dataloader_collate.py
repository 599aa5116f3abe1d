"""PyTorch runs `__getitem__` and `collate` in two worker processes. Put a breakpoint in either."""

import torch
from torch.utils.data import DataLoader, Dataset


class Images(Dataset[tuple[torch.Tensor, int]]):
    def __len__(self) -> int:
        return 8

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        image = torch.linspace(0, 1, 3 * 32 * 32).reshape(3, 32, 32).roll(index * 4, dims=1)
        return image, index % 2


def collate(samples: list[tuple[torch.Tensor, int]]) -> dict[str, torch.Tensor]:
    images = torch.stack([image for image, _ in samples])
    labels = torch.tensor([label for _, label in samples])
    return {"images": images, "labels": labels}


if __name__ == "__main__":
    for batch in DataLoader(Images(), batch_size=2, num_workers=2, collate_fn=collate):
        print(list(batch["images"].shape), batch["labels"].tolist())
