"""Each thread's share of the GIL, held and waited for, and the lines that it was awake on."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field

from dapdbg.client.dap import Disconnected, Json
from dapdbg.client.stacks import name_of

from .onlooker import AskAll

_HOTTEST = 3
STATES = ("holdsGil", "awaitsGil", "runsWithoutGil")

#: A host, a pid and a thread's native id.
Key = tuple[str, int, int]


@dataclass
class Tally:
    name: str
    states: Counter[str] = field(default_factory=Counter)
    #: By function, path and line, and then by callee.
    lines: dict[tuple[str, str, int], Counter[str]] = field(default_factory=dict)

    def add(self, thread: Json) -> None:
        self.states.update({state: thread[state] for state in STATES})
        for line in thread["lines"]:
            place = (line["function"], line["path"], line["line"])
            self.lines.setdefault(place, Counter())[line["callee"]] += line["samples"]

    def report(self, key: Key, samples: int) -> Json:
        hottest = sorted(self.lines.items(), key=lambda line: -line[1].total())[:_HOTTEST]
        return {
            **dict(zip(("host", "pid", "thread"), key, strict=True)),
            "name": self.name,
            "samples": samples,
            **{state: round(self.states[state] / samples, 3) for state in STATES},
            "lines": [
                {
                    **dict(zip(("function", "path", "line"), place, strict=True)),
                    "callee": callees.most_common(1)[0][0],
                    "share": round(callees.total() / samples, 3),
                }
                for place, callees in hottest
            ],
        }


def measure(ask_all: AskAll, seconds: float, names: dict[Key, str]) -> list[Json]:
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
    return sorted(reports, key=lambda report: [-report[state] for state in STATES])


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
