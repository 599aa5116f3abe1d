"""What the table of libraries has no cell for. The first argument names a case."""

import contextlib
import io
import os
import sys
import tarfile

from helpers import wait_at_gate


def score(fold):
    if fold == 0:
        wait_at_gate()
        raise KeyError(fold)
    return fold  # @held


def failure_beside_a_stop():
    from joblib import Parallel, delayed

    with contextlib.suppress(KeyError):
        Parallel(2, batch_size=1)(delayed(score)(fold) for fold in range(2))
    print("the end")


def linger(number):
    return number  # @linger


def closed_beside_a_stop():
    import grain
    from grain._src.python.dataset.transformations import process_prefetch

    process_prefetch._PROCESS_KILL_TIMEOUT_S = 0.5
    numbers = grain.MapDataset.source(list(range(4))).to_iter_dataset().map(linger)
    batches = iter(process_prefetch.ProcessPrefetchIterDataset(numbers, buffer_size=1))
    print(next(batches))
    wait_at_gate()
    batches.close()


def handled():
    """None of these may stop, since the program deals with each."""
    import duckdb
    import grain
    import polars
    from joblib import Parallel, delayed

    for run in (
        lambda: Parallel(1)([delayed(invert)(6)]),
        lambda: grain.MapDataset.source([6]).map(invert)[0],
        lambda: polars.Series([6]).map_elements(lambda label: invert(label), polars.Float64),
    ):
        try:
            run()
        except ZeroDivisionError:
            print("handled")
    options = {"exception_handling": "return_null", "null_handling": "special"}
    duckdb.create_function("invert", invert, ["INT"], "DOUBLE", **options)
    print(duckdb.sql("SELECT invert(6)").fetchall())
    Parallel(1)([delayed(invert)(6)])


def groups():
    import polars

    polars.DataFrame({"label": [6]}).group_by("label").map_groups(lambda rows: invert(rows.item()))


def declared():
    import dapdbg

    def load(paths, index):
        size = len(paths[index])  # @load
        return size  # @loaded

    stage = dapdbg.stage("load", sample="index", source="paths[index]", batch="size", epoch="typo")
    assert stage(load) is load
    print([load(["a.jpg", "bb.jpg"], index) for index in range(2)])

    @dapdbg.stage("send", replay=False)
    def send():
        return "sent"  # @send

    print(send())


def write_shards():
    import numpy as np

    for shard in range(2):
        with tarfile.open(f"shard-{shard}.tar", "w") as archive:
            for number in range(8 * shard, 8 * shard + 8):
                image = io.BytesIO()
                np.save(image, np.zeros(3 if number == 11 else 2))
                label = b"cat" if number == 3 else b"%d" % number
                for suffix, data in (("npy", image.getvalue()), ("cls", label)):
                    member = tarfile.TarInfo(f"{number:04}.{suffix}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))


def invert(label):
    return 1 / (label - 6)  # @invert


def records(seed=None, **options):
    import webdataset as wds

    shards = wds.WebDataset("shard-{0..1}.tar", shardshuffle=False)
    return shards.decode(**options).to_tuple("npy", "cls").shuffle(16, seed=seed)


def bad_records():
    import webdataset as wds
    from torch.utils.data import DataLoader

    write_shards()
    # A stop cannot tell the odd one of two, and this seed keeps it out of the last batch.
    shuffled = records(seed=2 if "--all" in sys.argv else None)
    loader = DataLoader(shuffled.map_tuple(None, invert), 4, num_workers=1)
    for _ in range(2):
        print(sum(len(labels) for _, labels in loader), "records", flush=True)
    if "--all" in sys.argv:
        # Its own handler, and the user's `except`, are left to do their work.
        print(len(list(records(handler=wds.ignore_and_continue))), "handled")
        with contextlib.suppress(Exception):
            list(wds.WebDataset("shard-0.tar", shardshuffle=False).map(lambda each: each["x"]))
        os.remove("shard-0.tar")
        list(wds.WebDataset("shard-1.tar", shardshuffle=False).decode().to_tuple("npy").batched(8))


def count_words(text):
    return len(text.split()) // (text != "bad row")


def bad_rows():
    import datasets
    import tokenizers
    from torch.utils.data import DataLoader
    from transformers import DataCollatorWithPadding, PreTrainedTokenizerFast, default_data_collator

    texts = [f"row {number}" for number in range(12)]
    texts[9] = "bad row"
    rows = datasets.Dataset.from_dict({"text": texts})

    def count(batch):
        return {"words": [count_words(text) for text in batch["text"]]}

    def in_a_fork(run):
        if (child := os.fork()) == 0:
            run()
            sys.exit()
        os.waitpid(child, 0)

    def with_a_gap():
        gaps = datasets.Dataset.from_dict({"text": [*texts[:6], None, "last"]})
        gaps.map(lambda batch: {"all": [" ".join(batch["text"])] * 4}, batched=True, batch_size=4)

    def stream():
        for shard in range(2):
            rows.shard(2, shard).to_parquet(f"part-{shard}.parquet")
        files = "part-*.parquet"
        return datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)

    def shout(row):
        row["text"] = row["text"].upper()
        return row

    def after_another_map():
        shouted = stream().shuffle(seed=0, buffer_size=8).map(shout)
        list(shouted.map(lambda row: {"words": count_words(row["text"].lower())}))

    def collated():
        ids = [[1] * (3 if number == 6 else 2) for number in range(8)]
        tokens = datasets.Dataset.from_dict({"input_ids": ids, "attention_mask": ids})
        list(DataLoader(tokens, 4, collate_fn=default_data_collator))

    def padded():
        words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"pad": 0, "word": 1}, "pad"))
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="pad")
        columns = {"input_ids": [[1] * size for size in range(1, 5)], "label": [0, 1, None, 1]}
        tokens = datasets.Dataset.from_dict(columns)
        list(DataLoader(tokens, 4, collate_fn=DataCollatorWithPadding(tokenizer)))

    in_a_fork(lambda: rows.map(count, batched=True, batch_size=4, num_proc=2))
    in_a_fork(with_a_gap)
    in_a_fork(lambda: list(stream().map(count, batched=True, batch_size=4)))
    in_a_fork(after_another_map)
    in_a_fork(collated)
    in_a_fork(padded)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
