"""Sample 17 is wider than the others, behind a random split and a shuffle."""

import lightning
import torch
from torch.utils.data import DataLoader, Dataset, random_split


class Images(Dataset):
    def __len__(self):
        return 40

    def __getitem__(self, index):
        return {"label": index % 2, "image": torch.ones(3, 9 if index == 17 else 8)}


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 1)

    def training_step(self, batch):
        return self.layer(batch["image"]).mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


if __name__ == "__main__":
    torch.manual_seed(0)
    training, _ = random_split(Images(), [36, 4])
    loader = DataLoader(training, 4, shuffle=True, num_workers=2, persistent_workers=True)
    trainer = lightning.Trainer(max_epochs=2, accelerator="cpu", barebones=True)
    trainer.fit(Model(), loader)
    print("trained for", trainer.global_step, "steps")
