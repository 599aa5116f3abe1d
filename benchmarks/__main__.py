"""`python -m benchmarks VERSION...` prints both tables, and writes build/bench/VERSION.json."""

from __future__ import annotations

import argparse
import json
from statistics import median, quantiles
from typing import Any

from benchmarks import chart, latency, overhead, scale
from benchmarks.runs import ROOT, Interpreter

OUTPUT = ROOT / "build" / "bench"


def spread(values: list[float], unit: str, digits: int) -> str:
    """The median, and the quartiles."""
    if not values:
        return "n/a"
    low, middle, high = quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    return f"{middle:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"


def print_row(*cells: str, is_header: bool = False) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
    if is_header:
        print("|---" * len(cells) + "|")


def first_table(python: Interpreter, options: argparse.Namespace) -> dict[str, overhead.Samples]:
    print_row(f"Python {python.version}", "plain", *options.debuggers, is_header=True)
    results = {}
    for case in overhead.CASES:
        if options.only in case.name and (not case.needs or python.has(case.needs)):
            samples = overhead.measure(python, case, options.debuggers, options.repeats)
            ratios = [spread(samples.ratios[way], "x", 2) for way in options.debuggers]
            print_row(case.name, f"{median(samples.plain_seconds) * 1e3:.0f} ms", *ratios)
            results[case.name] = samples
    print()
    return results


def second_table(
    python: Interpreter, options: argparse.Namespace, megabytes: dict[str, list[float]]
) -> dict[str, Any]:
    print_row(f"Python {python.version}", *options.debuggers, is_header=True)
    first_stop: dict[str, list[float]] = {way: [] for way in options.debuggers}
    step: dict[str, list[float]] = {way: [] for way in options.debuggers}
    logged: dict[str, list[float]] = {way: [] for way in options.debuggers}
    for _ in range(options.repeats):
        for way in options.debuggers:
            first_stop[way] += latency.first_stop_in_bare_starts(python, way)
            step[way].append(latency.step_seconds(python, way) * 1e3)
            logged[way].append(latency.logpoints_per_second(python, way))
    results: dict[str, Any] = {}
    for name, ways, unit, digits in (
        ("Adapter start to first stop, in bare python starts", first_stop, "x", 1),
        ("A step, then stackTrace, scopes and variables", step, " ms", 1),
        ("Logpoints from 8 workers", logged, "/s", 0),
        ("Memory added to a running process", megabytes, " MB", 1),
    ):
        print_row(name, *(spread(ways[way], unit, digits) for way in options.debuggers))
        results[name] = ways
    for name, figures in scale.measure(python):
        text = ", ".join(f"{value:.4g} {unit}" for unit, value in figures.items())
        print_row(name, *(text if way == "dapdbg" else "not run" for way in options.debuggers))
        results[name] = figures
    print()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="just the first table's rows with this text")
    parser.add_argument("--debuggers", nargs="+", default=["debugpy", "dapdbg"])
    options = parser.parse_args()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for python in map(Interpreter, options.versions):
        rows = first_table(python, options)
        if options.only:
            continue
        results = {name: vars(samples) for name, samples in rows.items()}
        results |= second_table(python, options, rows[overhead.ELSEWHERE.name].megabytes_added)
        is_compiled = python.has_compiled_debugpy()
        if not is_compiled:
            print(f"debugpy has no compiled speed-ups for {python.version}.\n")
        text = json.dumps(results | {"debugpy is compiled": is_compiled}, indent=1)
        (OUTPUT / f"{python.version}.json").write_text(text)
        ratios = {name: samples.ratios for name, samples in rows.items()}
        (OUTPUT / f"{python.version}.svg").write_text(chart.draw(python.version, ratios))


main()
