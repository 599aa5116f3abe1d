"""The sums of a profile, fed with made-up chunks, as no test can run a job for days."""

import gc
import json
import sys

import pytest
from dapdbg.profiler import groups, report, tally
from dapdbg.profiler.chunks import ASLEEP, MIDDLE, Chunk, Count, Frame, Span, Stage, Thread, Total
from dapdbg.profiler.memory import History

SECOND = 10**9
MEGABYTE = 10**6


def chunk_of_epoch(epoch):
    """Each has a new worker, a loader over a new dataset, and a line that was never seen."""
    pid, begin, loader = 100 + epoch, epoch * SECOND, epoch + 1
    span = Span(1, pid, MIDDLE, 0, epoch, epoch, begin, begin + SECOND)
    empty = {name: [] for name in ("open", "sources", "settings")}
    return Chunk(
        *(begin, begin + SECOND, 0, f"worker {epoch}", None, 2000, 0, MEGABYTE, 0, 0, 0),
        stages=[Stage(kind, loader, "DataLoader of Days") for kind in ("batch", "sample")],
        frames=[Frame(f"step_{epoch}", "", "", "days.py", epoch, "", True)],
        threads=[Thread(pid, "", 0, 0)],
        counts=[Count(pid, [0, 1], [0], ASLEEP, False, SECOND)],
        totals=[Total(stage, pid, MIDDLE, 20, 1, SECOND, 0, 1) for stage in (0, 1)],
        spans=[span._replace(stage=0), span],
        slowest=[span],
        **empty,
        host="host",
        pid=pid,
        parent_pid=1,
    )


def bytes_under(root):
    seen, waiting, total = set(), [root], 0
    while waiting:
        if id(each := waiting.pop()) not in seen and not callable(each):
            seen.add(id(each))
            total += sys.getsizeof(each)
            waiting += gc.get_referents(each)
    return total


def test_the_sums_and_the_report_stop_growing(monkeypatch):
    for module in (tally, groups):
        for name in vars(module):
            if name.startswith("_MOST_") and vars(module)[name] > 20:
                monkeypatch.setattr(module, name, 20)
    sums, sizes = tally.Tally(), []
    for epoch in range(1, 2001):
        sums.add(chunk_of_epoch(epoch))
        if epoch in (500, 2000):
            sizes.append((bytes_under(sums), len(json.dumps(report.report_of(sums).to_json()))))
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)


@pytest.mark.parametrize(
    ("own", "private", "growth"),
    [
        (lambda time: 500 + time, lambda time: 20 + time, "leak"),
        (lambda time: 500 + time + 200 * (time % 7), lambda _: 20, "leak"),
        (lambda _: 5000, lambda time: 20 + time, "copies"),
        (lambda time: 500 + min(time, 600), lambda time: min(time, 600), None),
        (lambda time: 500 + 200 * (time % 7), lambda _: 20, None),
    ],
    ids=["steady growth", "growth under batches", "copies", "a cache that fills", "batches"],
)
def test_only_memory_that_keeps_rising_counts_as_growth(own, private, growth):
    history = History()
    for time in range(3600):
        history.add(time, own(time) * MEGABYTE, private(time) * MEGABYTE)
    assert history.summary().growth == growth
