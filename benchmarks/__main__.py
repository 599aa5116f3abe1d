"""`python -m benchmarks VERSION...` prints both tables, and writes build/bench/VERSION.json."""

from __future__ import annotations

import argparse
import json
from statistics import median
from typing import Any

from benchmarks import chart, latency, overhead, scale
from benchmarks.runs import ROOT, WAYS, Interpreter

DEBUGGERS = ("debugpy", "dapdbg")
OUTPUT = ROOT / "build" / "bench"


def best_and_worst(ratios: list[float]) -> str:
    return f"{ratios[0]:.2f}x (to {ratios[-1]:.2f})" if ratios else "n/a"


def spread(values: list[float], unit: str, digits: int) -> str:
    return (
        f"{median(values):.{digits}f}{unit} ({min(values):.{digits}f} to {max(values):.{digits}f})"
    )


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def overhead_table(python: Interpreter, repeats: int) -> dict[str, Any]:
    samples = overhead.measure(python, repeats)
    memory = samples.pop(overhead.MEMORY)
    # Other work on the machine only ever adds time, so the best run of each way is compared.
    ratios = {
        name: {way: sorted(value / min(ways["plain"]) for value in ways[way]) for way in WAYS}
        for name, ways in samples.items()
    }
    rows = [
        [
            name,
            f"{min(samples[name]['plain']) * 1e3:.0f} ms (to {ways['plain'][-1]:.2f}x)",
            *(best_and_worst(ways[way]) for way in DEBUGGERS),
        ]
        for name, ways in ratios.items()
    ]
    print_table([f"Python {python.version}", "plain", *DEBUGGERS], rows)
    added = {way: [each - median(memory["plain"]) for each in memory[way]] for way in DEBUGGERS}
    return {"seconds": samples, "ratios": ratios, "megabytes added": added}


def second_table(
    python: Interpreter, repeats: int, added: dict[str, list[float]]
) -> dict[str, Any]:
    first_stop: dict[str, list[float]] = {way: [] for way in DEBUGGERS}
    step: dict[str, list[float]] = {way: [] for way in DEBUGGERS}
    logged: dict[str, list[float]] = {way: [] for way in DEBUGGERS}
    for _ in range(repeats):
        bare = median(latency.bare_start_seconds(python) for _ in range(5))
        for way in DEBUGGERS:
            to_stop, per_step = latency.first_stop_and_step_seconds(python, way)
            first_stop[way].append(to_stop / bare)
            step[way].append(per_step * 1e3)
            logged[way].append(latency.logpoints_per_second(python, way))
    compared = {
        "Adapter start to first stop, in bare python starts": (first_stop, "x", 1),
        "A step, then stackTrace, scopes and variables": (step, " ms", 1),
        "Logpoints from 8 workers": (logged, "/s", 0),
        "Memory added to a running process": (added, " MB", 1),
    }
    alone = {f"{count} workers": scale.many_workers(python, count) for count in (32, 256)}
    alone["A million callbacks, each on a new thread"] = scale.churn(python, "callbacks", 1_000_000)
    alone["10,000 short-lived workers"] = scale.churn(python, "brief", 10_000)

    rows = [
        [name, *(spread(ways[way], unit, digits) for way in DEBUGGERS)]
        for name, (ways, unit, digits) in compared.items()
    ]
    rows += [
        [name, "not run", ", ".join(f"{value:.4g} {unit}" for unit, value in figures.items())]
        for name, figures in alone.items()
    ]
    print_table([f"Python {python.version}", *DEBUGGERS], rows)
    return {name: ways for name, (ways, _, _) in compared.items()} | alone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for python in map(Interpreter, options.versions):
        results = overhead_table(python, options.repeats)
        results |= second_table(python, options.repeats, results["megabytes added"])
        results["debugpy is compiled"] = python.has_compiled_debugpy()
        if not results["debugpy is compiled"]:
            print(f"debugpy has no compiled speed-ups for {python.version}.\n")
        (OUTPUT / f"{python.version}.json").write_text(json.dumps(results, indent=1))
        (OUTPUT / f"{python.version}.svg").write_text(chart.draw(python.version, results["ratios"]))


main()
