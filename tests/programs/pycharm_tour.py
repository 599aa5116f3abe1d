"""Something for each feature of PyCharm's debugger to look at."""

import json
import sys
import threading

import numpy
import pandas


class Sample:
    """One labelled record."""

    def __init__(self, label):
        self.label = label
        self._weights = [0.5, 1.5]

    def __repr__(self):
        return f"Sample({self.label!r})"

    def relabel(self, label, suffix):
        """Gives the record another label."""
        self.label = label + suffix


class CorruptRecord(Exception):
    pass


def show_values():
    count, ratio, flag, nothing = 3, 0.25, True, None
    text = "1+1 = 100% <b a=\"c\">&amp; naïve\tπ\n'second' line"
    raw = b"\x00ab"
    pair = (1, "two")
    many = list(range(120))
    sample = Sample("cat")
    record = {"f(x)": [1, 2], "id": 7, "sample": sample}
    unique = {"only"}
    helper = double
    return count, record["id"]  # @values


def show_arrays():
    grid = numpy.arange(12.0).reshape(3, 4) / 8
    vector = numpy.array([5, 6, 7])
    cube = numpy.arange(8).reshape(2, 2, 2)
    table = pandas.DataFrame({"n": [1, 2], "x y": [0.5, None], "s": ["a+b", "<c>"]}, ["p", "q"])
    return grid  # @arrays


def double(number):
    result = number * 2
    return result


def walk():
    total = 1  # @walk
    total = double(total)
    json.dumps(total)
    total += 10
    total += 100  # @cursor
    total += 1000
    return total  # @landing


def loop():
    for index in range(4):
        square = index * index  # @conditional
    for index in range(4):
        square += index  # @logged


def spin(state):
    while state["spin"]: state["turns"] += 1  # noqa: E701 # fmt: skip


def work(state):
    while not state["turns"]:
        pass
    return state  # @work


def threads():
    state = {"spin": True, "turns": 0}
    worker = threading.Thread(target=work, args=(state,), name="reader")
    worker.start()
    spin(state)
    worker.join()


def parse(record):
    raise KeyError(record)


def fail():
    for record in ("skipped", "wanted"):
        try:
            parse(record)
        except LookupError:
            pass
    raise CorruptRecord("no header")


def main():
    print("values:", *show_values())
    show_arrays()
    print("walked to", walk())
    loop()
    threads()
    print("50% + é <done>", file=sys.stderr)
    fail()


if __name__ == "__main__":
    main()
