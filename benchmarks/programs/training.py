"""Real jobs: Hugging Face's Trainer on a small BERT, and torchvision's transforms over JPEGs."""

import os
from pathlib import Path

import numpy
import torch
import transformers
from PIL import Image
from stopwatch import serve
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

FOLDER = Path(os.environ["BENCHMARK_FOLDER"])


def make_trainer() -> transformers.Trainer:
    config = transformers.BertConfig(
        vocab_size=1000,
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=128,
    )
    arguments = transformers.TrainingArguments(
        FOLDER / "model",
        num_train_epochs=1,
        per_device_train_batch_size=8,
        save_strategy="no",
        logging_strategy="no",
        use_cpu=True,
    )
    texts = [{"input_ids": torch.randint(1000, (32,)), "labels": i % 2} for i in range(64)]
    model = transformers.BertForSequenceClassification(config)
    trainer = transformers.Trainer(model, arguments, train_dataset=texts)
    trainer.remove_callback(transformers.ProgressCallback)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer


def make_photos() -> torch.utils.data.DataLoader:
    random = numpy.random.default_rng(0)
    for number in range(32):
        path = FOLDER / "photos" / str(number % 2) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 255, (48, 64, 3), "uint8")).resize((500, 375)).save(path)
    transform = v2.Compose(
        [
            v2.RandomResizedCrop(224),
            v2.RandomHorizontalFlip(),
            v2.ToImage(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    return torch.utils.data.DataLoader(
        ImageFolder(FOLDER / "photos", transform),
        batch_size=8,
        shuffle=True,
        num_workers=2,
        persistent_workers=True,
        multiprocessing_context="fork",
    )


def last() -> None:
    return  # @last


torch.manual_seed(0)
trainer, photos = make_trainer(), make_photos()
serve(trainer=trainer.train, photos=lambda: sum(len(labels) for _, labels in photos))
last()
