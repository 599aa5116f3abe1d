"""`python -m benchmarks VERSION...` prints the tables of docs/performance.md.

It also writes them to build/bench, with every round's figures and a chart.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import queue
import re
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from benchmarks import chart, latency, overhead, scale, tables
from benchmarks.cases import CASES, ELSEWHERE, Case, Job
from benchmarks.interpreters import ROOT, Interpreter
from benchmarks.runs import DEBUGGERS, OBSERVERS

OUTPUT = ROOT / "build" / "bench"

#: The one version with every library, on which the recorder and the profilers are timed.
MAIN = "3.12"
#: The versions on which answers and scale are measured.
SCALED = ("3.11", MAIN, "3.15")
#: They are slow, and far from us, so they run in the first set of processes only.
PEERS = ("debugpy", "py-spy", "torch.profiler")
DEBUGPY_VERSIONS = ("3.11", MAIN, "3.13")

Task = Callable[[], None]


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._pythons = [Interpreter(version) for version in options.versions]
        self._samples: list[overhead.Sample] = []
        self._figures: tables.Figures = defaultdict(dict)
        self._deadline = time.monotonic() + 60 * options.minutes
        self._left_out = 0
        self.failures = 0

    def run(self) -> None:
        """What is timed by the wall clock has the machine to itself. The rest has a core each."""
        scaled = [each for each in self._pythons if each.version in SCALED]
        for python in scaled if self._is_chosen("answers") else ():
            self._attempt(partial(self._answers, python))
        cores: queue.SimpleQueue[int] = queue.SimpleQueue()
        for core in sorted(os.sched_getaffinity(0))[: self._options.cores]:
            cores.put(core)
        with ThreadPoolExecutor(
            cores.qsize(), initializer=lambda: os.sched_setaffinity(0, {cores.get()})
        ) as pool:
            growth = self._growth_tasks(scaled) if self._is_chosen("growth") else ()
            pool.map(self._attempt, [*growth, *self._overhead_tasks()])

    def report(self) -> str:
        for way in DEBUGGERS:
            self._add_memory(way)
        ratios = tables.Ratios(self._samples)
        parts = [
            ratios.attached(self._pythons, has_monitoring=True),
            ratios.attached(self._pythons, has_monitoring=False),
            *ratios.observed(self._pythons),
            *tables.other_figures(self._figures),
            ratios.spreads(),
        ]
        if self._left_out:
            parts.append(f"{self._left_out} repeats were left out for lack of time.")
        for version in {each.version for each in self._samples if each.way == "debugpy"}:
            if not Interpreter(version).has_compiled_debugpy():
                parts.append(f"debugpy has no compiled speed-ups for {version}.")
        return "\n\n".join(filter(None, parts)) + "\n"

    def save(self, report: str) -> None:
        OUTPUT.mkdir(parents=True, exist_ok=True)
        (OUTPUT / "tables.md").write_text(report)
        rounds = [dataclasses.asdict(sample) for sample in self._samples]
        (OUTPUT / "figures.json").write_text(json.dumps({"rounds": rounds, **self._figures}))
        values = tables.Ratios(self._samples).values
        rows = {
            case.name: {way: values[case.name, MAIN, way] for way in DEBUGGERS} for case in CASES
        }
        (OUTPUT / "overhead.svg").write_text(chart.draw(MAIN, rows))

    def _attempt(self, task: Task) -> None:
        """One run that fails leaves a gap in the tables, and does not cost the rest."""
        try:
            task()
        except Exception:
            self.failures += 1
            traceback.print_exc()

    def _is_chosen(self, name: str) -> bool:
        return bool(re.search(self._options.only, name))

    def _overhead_tasks(self) -> Iterator[Task]:
        """Each repeat has new processes, since the speed of one depends on its memory layout."""
        jobs: dict[Job, list[Case]] = defaultdict(list)
        for case in CASES:
            if self._is_chosen(case.name):
                jobs[case.job].append(case)
        # A program with no library starts in no time, and its layout matters most.
        turns = [job for job in jobs if job.needs] + [job for job in jobs if not job.needs] * 2
        begun: set[Job] = set()
        for job in turns * self._options.repeats:
            is_first = job not in begun
            begun.add(job)
            for python in self._pythons:
                ways = [
                    way
                    for way in self._options.ways
                    if any(overhead.is_timed(case, way) for case in jobs[job])
                    and (way not in PEERS or is_first)
                    and (way not in OBSERVERS or python.version == MAIN)
                    and (way != "debugpy" or python.version in DEBUGPY_VERSIONS)
                ]
                if ways and (not job.needs or python.has(job.needs)):
                    yield partial(self._overhead, python, job, jobs[job], ways, is_first)

    def _overhead(
        self, python: Interpreter, job: Job, cases: list[Case], ways: list[str], is_first: bool
    ) -> None:
        if not is_first and time.monotonic() > self._deadline:
            self._left_out += 1
            return
        start = time.monotonic()
        samples = overhead.measure(python, job, cases, ways)
        self._samples += samples
        for case in cases:
            own = [each for each in samples if each.case == case.name]
            plain = median(each.plain.cpu_seconds for each in own) if own else 0
            found = tables.Ratios(own).values.items()
            text = ", ".join(f"{key[2]} {median(values):.3f}x" for key, values in found)
            print(f"{python.version} {case.name}: {plain * 1e3:.0f} ms, {text}", file=sys.stderr)
        print(f"  ({time.monotonic() - start:.0f} s)", file=sys.stderr)

    def _answers(self, python: Interpreter) -> None:
        for way in DEBUGGERS:
            if way in self._options.ways and (way not in PEERS or python.version == MAIN):
                repeats = range(1 if way in PEERS else self._options.repeats)
                figures = {
                    tables.FIRST_STOP: median(latency.first_stop_in_bare_starts(python, way)),
                    tables.STEP: median(latency.step_seconds(python, way) * 1e3 for _ in repeats),
                    tables.LOGPOINTS: median(
                        latency.logpoints_per_second(python, way) for _ in repeats
                    ),
                }
                self._add(tables.column(python.version, way), figures)
        for count in (32, 256):
            self._add(python.version, scale.many_workers(python, count))
        for count in (4, 32, 256):
            if python.version == MAIN and "profile" in self._options.ways:
                self._add(python.version, scale.profiled_workers(python, count))

    def _growth_tasks(self, pythons: list[Interpreter]) -> Iterator[Task]:
        def task(measure: Callable[[Interpreter], dict[str, float]], python: Interpreter) -> None:
            self._add(python.version, measure(python))

        for python in pythons:
            yield partial(task, scale.callbacks, python)
            yield partial(task, scale.brief_workers, python)
            if python.version == MAIN and "record" in self._options.ways:
                yield partial(task, scale.recorded_samples, python)

    def _add_memory(self, way: str) -> None:
        for version in SCALED if way == "dapdbg" else (MAIN,):
            added = [
                each.own.megabytes - each.plain.megabytes
                for each in self._samples
                if (each.case, each.version, each.way) == (ELSEWHERE.name, version, way)
            ]
            if added:
                self._add(tables.column(version, way), {tables.MEMORY: median(added)})

    def _add(self, column: str, figures: dict[str, float]) -> None:
        for name, figure in figures.items():
            self._figures[name][column] = figure


def main() -> None:
    ways = [*DEBUGGERS, *OBSERVERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="+")
    parser.add_argument(
        "--only", default="", help="a pattern for rows' names, `answers` or `growth`"
    )
    parser.add_argument("--ways", nargs="+", choices=ways, default=ways)
    parser.add_argument("--repeats", type=int, default=3, help="how many sets of processes")
    parser.add_argument("--cores", type=int, default=2, help="how many sets run at a time")
    parser.add_argument("--minutes", type=float, default=13, help="no repeat starts after these")
    benchmark = Benchmark(parser.parse_args())
    benchmark.run()
    report = benchmark.report()
    benchmark.save(report)
    print(report, end="")
    if benchmark.failures:
        sys.exit(f"{benchmark.failures} runs failed, and are missing from the tables.")


main()
