"""`dapdbg top`: the live view of a job's loaders, their workers, and its other threads."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from collections.abc import Iterator
from functools import partial

from dapdbg.client.dap import Client, Disconnected, Json
from dapdbg.client.screen import Screen, Style, Styled, one_line
from dapdbg.client.stacks import describe
from dapdbg.profiler import model
from dapdbg.profiler.advice import where
from dapdbg.profiler.collect import Profile
from dapdbg.profiler.units import duration, size

from . import gil, onlooker

_REFRESH_SECONDS = 1.0
#: A sample that has taken longer is shown with its time.
_LONG_SECONDS = 1.0
#: On a terminal, so that one loader with many workers leaves room for the rest.
_MOST_WORKERS = 16
_LEAST_SHARE = 0.02

Line = str | Styled


def main(arguments: list[str]) -> int:
    parser = onlooker.parser("top", "Shows what a job's loaders, workers and threads are doing.")
    parser.add_argument(
        "--seconds", type=_duration, help="sample for this long, print once and leave"
    )
    options = parser.parse_args(arguments)
    return onlooker.visit(options, partial(_run, seconds=options.seconds, as_json=options.json))


def _duration(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < float("inf"):
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")


def _run(screen: Screen, client: Client, *, seconds: float | None, as_json: bool) -> None:
    """With `seconds`, reports once. Without, every second until the job ends."""
    profile = Profile(client)
    try:
        profile.start()
    except Disconnected:
        return
    names: dict[gil.Key, str] = {}
    ask_all = partial(onlooker.ask_all, client)
    while threads := gil.measure(ask_all, seconds or _REFRESH_SECONDS, names):
        loaders = profile.take_live().loaders
        if as_json:
            screen.line(json.dumps({"loaders": model.to_json(loaders), "threads": threads}))
        elif seconds is None and sys.stdout.isatty():
            columns, rows = shutil.get_terminal_size()
            sys.stdout.write("\x1b[H\x1b[J")
            for line in list(_view(loaders, threads, columns, _MOST_WORKERS))[: rows - 1]:
                screen.line(line)
        else:
            for line in _view(loaders, threads, sys.maxsize, sys.maxsize):
                screen.line(line)
        if seconds is not None:
            return


def _view(
    loaders: list[model.LiveLoader], threads: list[Json], columns: int, most_workers: int
) -> Iterator[Line]:
    for loader in loaders:
        yield Style.BOLD(_headline(loader)[:columns])
        yield from _worker_table(loader.workers, columns, most_workers)
        yield ""
    shown = {(it.host, it.pid, it.thread) for loader in loaders for it in loader.workers}
    others = [it for it in threads if (it["host"], it["pid"], it["thread"]) not in shown]
    if loaders:  # Each has several helpers, which nearly always sleep.
        others = [it for it in others if sum(it[state] for state in gil.STATES) >= _LEAST_SHARE]
    yield from _thread_table(others, columns)


def _headline(loader: model.LiveLoader) -> str:
    rank = "" if loader.rank is None else f"rank {loader.rank} · "
    wait = "" if loader.wait_share is None else f", awaited {loader.wait_share:.0%} of the time"
    return one_line(f"{rank}{loader.name}: {loader.batches_per_second:,.1f} batches/s{wait}")


def _worker_table(workers: list[model.LiveWorker], columns: int, most: int) -> Iterator[Line]:
    if not workers:
        return
    longest = sorted(workers, key=lambda worker: -worker.doing_seconds)[:most]
    rows = [("WORKER", "ON", "MOSTLY IN"), *(_cells(it) for it in workers if it in longest)]
    figures = ["   CPU ASLEEP    GIL  MEMORY", *(_figures(it) for it in workers if it in longest)]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    for number, ((name, doing, step), left) in enumerate(zip(rows, figures, strict=True)):
        line = f"{left}  {name:{widths[0]}}  {doing:{widths[1]}}  {step}".rstrip()[:columns]
        yield line if number else Style.DIM(line)
    if len(workers) > most:
        yield Style.DIM(f"  and {len(workers) - most} more")


def _figures(worker: model.LiveWorker) -> str:
    split = worker.split
    parts = (split.cpu + split.no_core, split.io, split.gil)
    shares = " ".join(f"{part / (split.total or 1):6.0%}" for part in parts)
    return f"{shares} {size(worker.memory.bytes):>7}"


def _cells(worker: model.LiveWorker) -> tuple[str, str, str]:
    doing = worker.doing or "nothing"
    if worker.doing_seconds >= _LONG_SECONDS:
        doing += f", for {duration(worker.doing_seconds)}"
    step = f"{worker.step}, {where(worker.hottest)}" if worker.hottest else worker.step
    return one_line(worker.name), one_line(doing), one_line(step)


def _thread_table(threads: list[Json], columns: int) -> Iterator[Line]:
    if threads:
        yield Style.BOLD("  HELD WAITED NO GIL ASLEEP  THREAD")
    for thread in threads:
        awake = [thread[state] for state in gil.STATES]
        shares = " ".join(f"{share:6.0%}" for share in (*awake, max(1 - sum(awake), 0)))
        yield f"{shares}  {one_line(thread['name'])}"[:columns]
        for line in (it for it in thread["lines"] if it["share"] >= _LEAST_SHARE):
            text, room = describe(line), max(columns - 37, 10)
            shown = text if len(text) <= room else "…" + text[-room + 1 :]
            yield Style.DIM(f"{line['share']:34.0%}  {shown}")
