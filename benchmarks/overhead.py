"""The first table: how much longer work takes than in the plain run.

A shared machine changes speed from one second to the next. So the program runs in all three ways
at once, they take turns at short rounds, and each round is compared with the plain one beside it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from benchmarks.runs import Breakpoints, Interpreter, Run

#: Under debugpy a round can take as long as fifty others, so it has only the first few.
DEBUGPY_ROUNDS = 2


@dataclass(frozen=True)
class Case:
    name: str
    program: str
    work: str
    breakpoints: Breakpoints = field(default_factory=dict)
    needs: str = ""
    #: None for work that can be done only once. The ways then share one core, and CPU time counts.
    rounds: int | None = 20
    has_client: bool = True


@dataclass
class Samples:
    plain_seconds: list[float] = field(default_factory=list)
    #: For each debugger, every round's time over that of the plain round beside it.
    ratios: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    megabytes_added: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, figures: dict[str, dict[str, float]]) -> None:
        plain = figures.pop("plain")
        self.plain_seconds.append(plain["seconds"])
        for way, own in figures.items():
            self.ratios[way].append(own["seconds"] / plain["seconds"])
            self.megabytes_added[way].append(own["megabytes"] - plain["megabytes"])


ELSEWHERE = Case("Calls; the breakpoint is in other code", "transform.py", "calls")
PARKED = Case("One thread parked, the others working", "transform.py park", "calls", {"park": {}})
CASES = [
    Case("Listening, no client", "transform.py", "calls", has_client=False),
    ELSEWHERE,
    Case("In the hot function, on a line that never runs", "transform.py", "calls", {"never": {}}),
    Case(
        "A false condition on the hot line",
        "transform.py",
        "calls",
        {"hot": {"condition": "i == -7"}},
    ),
    Case("Exceptions that user code handles", "transform.py", "exceptions"),
    PARKED,
    Case("A short DataLoader epoch that forks 4 workers", "torch_loader.py", "epoch", {}, "torch"),
    Case("import torch", "imports.py", "torch", needs="torch", rounds=None),
    Case("import tensorflow", "imports.py", "tensorflow", needs="tensorflow", rounds=None),
    Case("tf.data with py_function", "tf_data.py", "epoch", needs="tensorflow"),
    Case("An image-decoding DataLoader", "torch_loader.py", "images", needs="torch"),
]


def measure(python: Interpreter, case: Case, debuggers: list[str], repeats: int) -> Samples:
    """Each repeat has new processes, since the speed of one depends on its memory layout."""
    # debugpy stops every thread.
    ways = ["plain", *(way for way in debuggers if (case, way) != (PARKED, "debugpy"))]
    samples = Samples()
    for _ in range(repeats):
        with ExitStack() as stack:
            runs = {
                way: stack.enter_context(
                    Run(python, way, case.program, case.breakpoints, not case.has_client)
                )
                for way in ways
            }
            for run in runs.values():
                run.figures()
            parked = [run.editor.next_stop() for run in list(runs.values())[1:] if case is PARKED]
            for figures in _in_turns(runs, case) if case.rounds else _at_once(runs, case):
                samples.add(figures)
            for client, thread in parked:
                client.request("continue", threadId=thread)
            for run in runs.values():
                run.attach()
                run.go_on()
    return samples


def _in_turns(runs: dict[str, Run], case: Case) -> Iterator[dict[str, dict[str, float]]]:
    """The first round warms up. The order alternates, so that no way always follows another."""
    for number in range(-1, case.rounds or 0):
        figures = {}
        for way in reversed(runs) if number % 2 else runs:
            if way != "debugpy" or number < DEBUGPY_ROUNDS:
                runs[way].go_on(case.work)
                figures[way] = runs[way].figures()
        if number >= 0:
            yield figures


def _at_once(runs: dict[str, Run], case: Case) -> Iterator[dict[str, dict[str, float]]]:
    for run in runs.values():
        run.go_on(case.work)
    yield {way: run.figures() for way, run in runs.items()}
