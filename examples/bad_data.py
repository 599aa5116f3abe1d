"""Nothing raises here, but sample 2 holds a NaN, 4 has another dtype, and 6 never ends."""

import time

import torch


class Readings(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        values = torch.rand(3, dtype=torch.float64 if index == 4 else torch.float32)  # @draw
        if index == 2:  # @drawn
            values[1] = float("nan")
        is_ready = index != 6
        while not is_ready:
            time.sleep(0.01)
        return {"values": values}


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(Readings(), batch_size=None, num_workers=1)
    print("saw", len(list(loader)), "samples")
