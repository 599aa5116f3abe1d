"""Real work in a DataLoader. Each job then times its steps itself, and returns their shares."""

import os
import re
import shutil
import time
from collections import Counter
from pydoc_data.topics import topics

import sklearn
import torch
from torch.utils.data import DataLoader


def load(dataset, seconds, **options):
    loader = DataLoader(dataset, 16, num_workers=2, persistent_workers=True, **options)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for _ in loader:
            pass


class Stopwatch(Counter):
    """In CPU time, so that other programs do not disturb it."""

    def time(self, name, function, value):
        start = time.thread_time()
        value = function(value)
        self[name] += time.thread_time() - start
        return value

    def shares(self):
        return {name: seconds / self.total() for name, seconds in self.items()}


def photos(version, seconds):
    from torchvision import datasets, transforms
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    os.makedirs("photos/all", exist_ok=True)
    for number in range(256):
        name = ("china.jpg", "flower.jpg")[number % 2]
        source = os.path.join(os.path.dirname(sklearn.__file__), "datasets", "images", name)
        shutil.copy(source, f"photos/all/{number:03}.jpg")
    kinds = v2 if version == 2 else transforms
    steps = [kinds.RandomResizedCrop(224), kinds.ColorJitter(0.4, 0.4, 0.4, 0.1)]
    steps += [kinds.PILToTensor(), kinds.ConvertImageDtype(torch.float32), kinds.GaussianBlur(5)]
    dataset = datasets.ImageFolder("photos", kinds.Compose(steps))
    load(dataset, seconds, collate_fn=len)

    watch = Stopwatch()
    for path, _ in dataset.samples:
        value = watch.time("read (ImageFolder.__getitem__)", dataset.loader, path)
        for place, step in enumerate(steps):
            value = watch.time(f"Compose[{place}] {type(step).__name__}", step, value)
    return watch.shares()


def clean(text):
    return " ".join(word for word in re.split(r"\s+", text) if not re.fullmatch(r"\W+", word))


class Texts:
    def __init__(self, rows, tokenizer):
        self.rows, self.tokenizer = rows, tokenizer

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        text = clean(self.rows[index]["text"])
        return self.tokenizer(text, truncation=True, max_length=256)


def tokenization(seconds):
    import datasets
    import tokenizers
    import transformers

    torch.set_num_threads(1)
    texts = [text[at : at + 1500] for text in topics.values() for at in range(0, len(text), 1500)]
    trained = tokenizers.BertWordPieceTokenizer()
    trained.train_from_iterator(texts, vocab_size=2000, show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer, pad_token="[PAD]"
    )
    dataset = Texts(datasets.Dataset.from_dict({"text": texts}), tokenizer)
    pad = transformers.DataCollatorWithPadding(tokenizer)
    load(dataset, seconds, collate_fn=lambda rows: len(pad(rows)))

    watch, rows = Stopwatch(), []
    for index in [*range(len(dataset))] * 4:
        text = watch.time("read (Texts.__getitem__)", lambda at: dataset.rows[at]["text"], index)
        text = watch.time("clean", clean, text)
        name = type(tokenizer).__name__
        rows += [watch.time(name, lambda it: tokenizer(it, truncation=True, max_length=256), text)]
        if len(rows) == 16:
            watch.time("collate", pad, rows)
            rows = []
    return watch.shares()
