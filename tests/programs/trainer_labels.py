"""Hugging Face's Trainer, which reads ahead. Row 21 has a label that the model does not have."""

import datasets
import torch
import transformers


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 3)

    def forward(self, number, labels):
        return {"loss": torch.nn.functional.cross_entropy(self.layer(number), labels)}  # @loss


class Rows(torch.utils.data.Dataset):
    def __init__(self, table):
        self.table = table

    def __len__(self):
        return len(self.table)

    def __getitem__(self, index):
        row = self.table[index]  # @row
        return {"number": [float(row["number"])], "labels": row["label"]}  # @made


labels = [7 if number == 21 else number % 3 for number in range(40)]
table = datasets.Dataset.from_dict({"number": range(40), "label": labels})
arguments = transformers.TrainingArguments(
    "out",
    per_device_train_batch_size=4,
    gradient_accumulation_steps=3,
    dataloader_num_workers=2,
    disable_tqdm=True,
    use_cpu=True,
)
transformers.Trainer(Model(), arguments, train_dataset=Rows(table)).train()
