"""Sample 23 divides by zero, in a DataLoader worker."""

import torch


class Ratios(torch.utils.data.Dataset):
    def __len__(self):
        return 32

    def __getitem__(self, index):
        distance = abs(index - 23)  # @entry
        return torch.tensor(1 / distance)  # @divide


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(Ratios(), batch_size=4, num_workers=2)  # @loader
    for epoch in range(2):
        print("epoch", epoch, "saw", sum(len(batch) for batch in loader), "samples")
