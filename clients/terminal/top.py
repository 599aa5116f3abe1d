"""`dapdbg top`: each thread's share of the GIL, held and waited for, and its hottest lines."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import time
from collections import Counter
from dataclasses import dataclass, field

from dapdbg.client.dap import Disconnected, Json
from dapdbg.client.screen import Screen, Style, Styled
from dapdbg.client.stacks import describe, name_of

from . import onlooker
from .onlooker import AskAll

_REFRESH_SECONDS = 1.0
_HOTTEST = 3
_STATES = ("holdsGil", "awaitsGil", "runsWithoutGil")

#: A host, a pid and a thread's native id.
Key = tuple[str, int, int]


@dataclass
class Tally:
    name: str
    states: Counter[str] = field(default_factory=Counter)
    #: By function, path and line, and then by callee.
    lines: dict[tuple[str, str, int], Counter[str]] = field(default_factory=dict)

    def add(self, thread: Json) -> None:
        self.states.update({state: thread[state] for state in _STATES})
        for line in thread["lines"]:
            place = (line["function"], line["path"], line["line"])
            self.lines.setdefault(place, Counter())[line["callee"]] += line["samples"]

    def report(self, key: Key, samples: int) -> Json:
        hottest = sorted(self.lines.items(), key=lambda line: -line[1].total())[:_HOTTEST]
        return {
            **dict(zip(("host", "pid", "thread"), key, strict=True)),
            "name": self.name,
            "samples": samples,
            **{state: round(self.states[state] / samples, 3) for state in _STATES},
            "lines": [
                {
                    **dict(zip(("function", "path", "line"), place, strict=True)),
                    "callee": callees.most_common(1)[0][0],
                    "share": round(callees.total() / samples, 3),
                }
                for place, callees in hottest
            ],
        }


def main(arguments: list[str]) -> int:
    parser = onlooker.parser("top", "Shows each thread's share of the GIL, and its hottest lines.")
    parser.add_argument(
        "--seconds", type=_duration, help="sample for this long, print once and leave"
    )
    options = parser.parse_args(arguments)
    return onlooker.look(
        options, lambda screen, ask_all: run(screen, ask_all, options.seconds, as_json=options.json)
    )


def _duration(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < float("inf"):
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")


def run(screen: Screen, ask_all: AskAll, seconds: float | None, *, as_json: bool) -> None:
    """With `seconds`, reports once. Without, every second until the job ends."""
    names: dict[Key, str] = {}
    while threads := _measure(ask_all, seconds or _REFRESH_SECONDS, names):
        if as_json:
            screen.line(json.dumps({"threads": threads}))
        elif seconds is None and sys.stdout.isatty():
            columns, rows = shutil.get_terminal_size()
            sys.stdout.write("\x1b[H\x1b[J")
            for row in _table(threads, columns)[: rows - 1]:
                screen.line(row)
        else:
            for row in _table(threads, sys.maxsize):
                screen.line(row)
        if seconds is not None:
            return


def _measure(ask_all: AskAll, seconds: float, names: dict[Key, str]) -> list[Json]:
    """Busiest first. `names` is kept between calls, since asking for names takes the GIL."""
    tallies: dict[Key, Tally] = {}
    samples: Counter[tuple[str, int]] = Counter()
    end = time.monotonic() + seconds
    try:
        while time.monotonic() < end and (processes := ask_all("gil")):
            for process in processes:
                samples[process["host"], process["pid"]] += process.get("samples", 0)
                for key, thread in _threads_of(process):
                    tallies.setdefault(key, Tally(name_of(process, thread))).add(thread)
        if tallies.keys() - names.keys():
            names.update({key: tallies[key].name for key in tallies.keys() - names.keys()})
            names.update(_ask_names(ask_all))
    except Disconnected:
        pass  # The job has ended.
    reports = [
        {**tally.report(key, samples[key[:2]]), "name": names.get(key, tally.name)}
        for key, tally in tallies.items()
    ]
    return sorted(reports, key=lambda report: [-report[state] for state in _STATES])


def _ask_names(ask_all: AskAll) -> dict[Key, str]:
    """A process whose GIL is very busy may miss the first question, while it loads the answer."""
    processes = ask_all("stacks")
    if any("name" not in each for process in processes for _, each in _threads_of(process)):
        processes = ask_all("stacks")
    return {
        key: name_of(process, each) for process in processes for key, each in _threads_of(process)
    }


def _threads_of(process: Json) -> list[tuple[Key, Json]]:
    threads = process.get("threads", ())
    return [((process["host"], process["pid"], each["thread"]), each) for each in threads]


def _table(threads: list[Json], columns: int) -> list[str | Styled]:
    rows: list[str | Styled] = [Style.BOLD("  HELD WAITED NO GIL  THREAD")]
    for thread in threads:
        shares = " ".join(f"{thread[state]:6.0%}" for state in _STATES)
        rows.append(f"{shares}  {thread['name']}"[:columns])
        for line in thread["lines"]:
            text, room = describe(line), max(columns - 30, 10)
            shown = text if len(text) <= room else "…" + text[-room + 1 :]
            rows.append(Style.DIM(f"{line['share']:27.0%}  {shown}"))
    return rows
