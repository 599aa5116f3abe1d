"""The `duplicateData` filter."""

import re

from harness import EXAMPLES, PROGRAMS, both_backends

PROGRAM = "duplicates.py"
CASES = ["sound", "ranks", "repeating"]
TEXT = r"DuplicateData: (.*) gives the same .* twice, in DataLoader of .*\n(.*) repeats (.*)\."


def worker(number, epoch=0, rank=None):
    return f"{'' if rank is None else f'rank {rank} · '}DataLoader worker {number} in epoch {epoch}"


@both_backends
def test_each_repeat_stops_once_and_nothing_else_does(debug):
    plain = debug.start(debug.python, PROGRAMS / PROGRAM, *CASES)
    job = debug.launch(PROGRAM, args=CASES, filters=["duplicateData"])
    found = []
    for stop in job.stops():
        subject, *holders = re.fullmatch(TEXT, stop.event["text"]).groups()
        found.append((subject, sorted(holders)))
        assert stop.function in ("__getitem__", "__iter__") and "dataset" in stop.locals

    # Either worker may be the first to repeat its last epoch.
    assert found.pop(4) in [("`numpy.random`", [worker(n), worker(n, 1)]) for n in (0, 1)]
    assert found == [
        ("`torch.default_generator`", [worker(0, rank=0), worker(0, rank=1)]),
        ("the stream RankLines", ["rank 0 in epoch 0", "rank 1 in epoch 0"]),
        ("`self.rng` in Noise", [worker(0), worker(1)]),
        ("`JITTER` in repeating.<locals>.<lambda>", [worker(0), worker(0, 1)]),
        ("the stream Lines", [worker(0), worker(1)]),
        ("the stream FewLines", [worker(0), worker(1)]),
    ]
    assert (job.finish(), plain.finish()) == (0, 0)
    assert job.stdout == plain.out
    assert "cannot" not in job.console


def test_the_example_shows_its_generator(debug):
    job = debug.launch(EXAMPLES / "same_numbers.py", filters=["duplicateData"])
    stop = job.next_stop()
    assert stop.event["text"].startswith(
        "DuplicateData: `self.rng` in Noise gives the same random numbers twice, "
        "in DataLoader of Noise (same_numbers.py:18)\n"
    )
    assert stop.evaluate("generator is dataset.rng") == "True"
    stop.resume()
    assert job.finish() == 0
