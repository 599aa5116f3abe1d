"""How much more CPU time work takes than in the plain run.

A shared machine changes speed from one second to the next, and its cores differ. So the program
runs in every way on one core, the ways take turns at short rounds, and each round is compared with
the plain one beside it. All of a run's processes count: its workers, and the adapter.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.cases import PARKED, Case, Job
from benchmarks.interpreters import Interpreter
from benchmarks.runs import DEBUGGERS, Run

#: Under debugpy a round can take as long as fifty others, so it has only the first few.
DEBUGPY_ROUNDS = 2
#: For an adapter to finish what a round gave it to do.
SETTLING_SECONDS = 0.002


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Sample:
    """One round in one way, and the plain round beside it."""

    version: str
    case: str
    way: str
    own: Usage
    plain: Usage

    @property
    def ratio(self) -> float:
        return self.own.cpu_seconds / self.plain.cpu_seconds


class Meter:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._figures = run.figures()
        self._began = (0.0, 0.0)

    def start(self, work: str) -> None:
        self._began = self._cpu_seconds(), time.perf_counter()
        self._run.go_on(work)

    def finish(self) -> Usage:
        self._figures = self._run.figures()
        wall_seconds = time.perf_counter() - self._began[1]
        time.sleep(SETTLING_SECONDS)
        return Usage(self._cpu_seconds() - self._began[0], wall_seconds, self._figures["megabytes"])

    def _cpu_seconds(self) -> float:
        return self._run.processes.cpu_seconds() + self._figures["ended_seconds"]


def measure(python: Interpreter, job: Job, cases: list[Case], ways: list[str]) -> list[Sample]:
    """With one set of processes, which keep to the cores that the calling thread has."""
    fields = {"condition": job.condition} if job.condition else {}
    breakpoints = {job.mark: fields} if job.mark else {}
    samples = []
    with ExitStack() as stack:
        runs = {
            way: stack.enter_context(Run(python, way, job.command, breakpoints, not job.has_client))
            for way in ("plain", *ways)
        }
        meters = {way: Meter(run) for way, run in runs.items()}
        parked = [runs[way].editor.next_stop() for way in ways if job == PARKED]
        for case in cases:
            timed = {way: meter for way, meter in meters.items() if is_timed(case, way)}
            rounds = (
                _in_turns(timed, case.work, job.rounds) if job.rounds else _at_once(timed, case)
            )
            for usages in rounds:
                plain = usages.pop("plain")
                samples += [
                    Sample(python.version, case.name, *each, plain) for each in usages.items()
                ]
        for client, thread in parked:
            client.request("continue", threadId=thread)
    return samples


def is_timed(case: Case, way: str) -> bool:
    if way == "debugpy":
        return case.job != PARKED  # It stops every thread.
    if way == "torch.profiler" and case.job.needs not in ("torch", "transformers"):
        return False
    return way in ("plain", *DEBUGGERS) or case.observed_targets is not None


def _in_turns(meters: dict[str, Meter], work: str, rounds: int) -> Iterator[dict[str, Usage]]:
    """The first round warms up. The order alternates, so that no way always follows another."""
    for number in range(-1, rounds):
        usages = {}
        for way in reversed(meters) if number % 2 else meters:
            if way != "debugpy" or number < DEBUGPY_ROUNDS:
                meters[way].start(work)
                usages[way] = meters[way].finish()
        if number >= 0:
            yield usages


def _at_once(meters: dict[str, Meter], case: Case) -> Iterator[dict[str, Usage]]:
    for meter in meters.values():
        meter.start(case.work)
    yield {way: meter.finish() for way, meter in meters.items()}
