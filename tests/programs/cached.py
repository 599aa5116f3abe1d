"""Work whose result a library keeps for later runs. The row with no text fails."""

import sys
from concurrent.futures import ThreadPoolExecutor

TEXTS = ["aa", "aa", None, "aa"]


def measure(row):
    size = len(row["text"])  # @measure
    return {"size": size}


def double(row):
    return {"size": 2 * row["size"]}


def rows(workers):
    import datasets

    try:
        texts = datasets.load_from_disk("texts")
    except FileNotFoundError:
        datasets.Dataset.from_dict({"text": TEXTS}).save_to_disk("texts")
        texts = datasets.load_from_disk("texts")
    sizes = texts.map(measure, num_proc=int(workers) or None)
    print(list(sizes.map(double)["size"]))


def total():
    with ThreadPoolExecutor(1) as pool:
        return [2 * each["size"] for each in pool.map(measure, [{"text": it} for it in TEXTS])]


def memory():
    import joblib

    print(joblib.Memory("memory", verbose=0).cache(total)())


globals()[sys.argv[1]](*sys.argv[2:])
