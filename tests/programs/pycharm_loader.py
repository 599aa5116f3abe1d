import torch


class Tiles(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return torch.full((2, 2), float(index))  # @getitem


loader = torch.utils.data.DataLoader(Tiles(), num_workers=2, multiprocessing_context="fork")
batch = torch.cat(list(loader)).requires_grad_()
print(batch.sum().item())  # @batch
