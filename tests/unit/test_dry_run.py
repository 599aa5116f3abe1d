"""Where a dataset would get a sample from, worked out with no effect on the program."""

import bisect
import os
import pathlib
import random

import pytest
from dapdbg._pipeline.dry_run import predict


class Dataset:
    def __len__(self):
        return 10

    def __getitem__(self, index):
        raise AssertionError("the real sample was fetched")


class Wrapper(Dataset):
    def __init__(self):
        self.base, self.parts = Dataset(), [Dataset(), Dataset()]
        self.order, self.ends, self.seen, self.count = [4, 2, 9], [10, 20], [], 0
        self.root, self.names = pathlib.Path("/data"), {1: "one.png"}

    @property
    def last(self):
        return len(self.base) - 1

    def reverse(self, index):
        return self.last - index


def wrapper(getter):
    return type("Case", (Wrapper,), {"__getitem__": getter})()


def noisy(self, index):
    self.count += 1
    self.seen.append(index)
    print("loading", index, random.random())
    return [each + 1 for each in self.base[index]]


def concatenated(self, index):
    part = bisect.bisect_right(self.ends, index + 10)
    return self.parts[part][index + 10 - self.ends[part - 1]]


def retrying(self, index):
    while True:
        try:
            return self.base[index]
        except:  # noqa: E722
            index += 1


def waiting(self, index):
    while not self.count:
        pass
    return self.base[index]


@pytest.mark.parametrize(
    ("getter", "expected"),
    [
        (lambda self, index: self.base[self.order[index]], 2),
        (lambda self, index: self.base[self.reverse(index)], 8),
        (lambda self, index: None if isinstance(index, slice) else self.base[int(index) % 1], 0),
        (noisy, 1),
        (retrying, 1),
    ],
)
def test_an_index_is_followed_and_nothing_changes(getter, expected, capsys):
    dataset, state = wrapper(getter), random.getstate()
    found = predict(dataset, 1)
    assert (found.dataset, found.index) == (dataset.base, expected)
    assert (dataset.count, dataset.seen, random.getstate()) == (0, [], state)
    assert capsys.readouterr().out == ""


def test_a_wrapper_may_choose_between_datasets_or_call_its_base_class():
    dataset = wrapper(concatenated)
    assert predict(dataset, 3).dataset is dataset.parts[1]

    class Shifted(type(wrapper(noisy))):
        def __getitem__(self, index):
            return super().__getitem__(index + 5)

    assert predict(Shifted(), 1).index == 6


@pytest.mark.parametrize(
    "getter",
    [
        lambda self, index: open(os.path.join(self.root, self.names[index])),  # noqa: SIM115
        lambda self, index: (self.root / self.names.get(index)).read_bytes(),
        lambda self, index: os.remove(f"{self.root}/{self.names[index]}"),
    ],
)
def test_a_file_is_named(getter):
    assert predict(wrapper(getter), 1) == "/data/one.png"


@pytest.mark.parametrize(
    "getter",
    [
        lambda self, index: self.base[random.randrange(10)],
        lambda self, index: self.base[index if random.random() < 0.5 else 0],
        lambda self, index: self.__getitem__(index),
        lambda self, index: self.base[self.order[index + 5]],
        waiting,
    ],
)
def test_what_only_a_real_run_could_tell_is_unknown(getter):
    assert predict(wrapper(getter), 1) is None


def remembering(self, index):
    self.path = f"/data/{index}.png"
    return open(self.path)


def with_labels(self, index, *, suffix="png"):
    labels = (self.root / "labels.json").read_text()
    try:
        return open(f"/data/{index}.{suffix}"), labels
    except OSError:
        return open("/data/0.png")


def shuffling(self, index):
    order = [0, 1, 2]
    random.shuffle(order)
    return self.base[order[index]]


def reversing(self, index):
    self.order.reverse()
    return self.base[self.order[index]]


def falling_back(self, index):
    try:
        return self.base[[each * 2 for each in self.order][index]]
    except Exception:
        return self.base[0]


@pytest.mark.parametrize(
    ("getter", "expected"),
    [
        (remembering, "/data/2.png"),
        (with_labels, "/data/2.png"),
        (shuffling, None),
        (reversing, None),
        (falling_back, None),
        (lambda self, index: self.base[0 if os.getenv("UNSET") is not None else index], None),
    ],
)
def test_no_answer_is_better_than_a_wrong_one(getter, expected):
    dataset = wrapper(getter)
    dataset.path = "/data/0.png"
    assert (predict(dataset, 2), dataset.path, dataset.order) == (
        expected,
        "/data/0.png",
        [4, 2, 9],
    )
