import sys

import torch


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return index * index  # @getitem


def collate(samples):
    return torch.tensor(samples)  # @collate


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(
        Squares(),
        batch_size=2,
        num_workers=2,
        collate_fn=collate,
        multiprocessing_context=sys.argv[1],
    )
    print([batch.tolist() for batch in loader])
