"""The tables of docs/performance.md, in Markdown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median, quantiles

from benchmarks.cases import CASES, Case
from benchmarks.interpreters import Interpreter
from benchmarks.overhead import Sample

MISSING = "\N{EN DASH}"

FIRST_STOP = "From starting the adapter to the first stop, in bare `python` starts"
STEP = "A step, then `stackTrace`, `scopes` and `variables`, in ms"
LOGPOINTS = "Logpoints a second from 8 workers, none lost"
MEMORY = "MB added to a running process"
TARGETS = {FIRST_STOP: "3", STEP: "20x faster", LOGPOINTS: "20x more", MEMORY: "3"}

#: From a row's name, and its column's, to a figure.
Figures = dict[str, dict[str, float]]


def column(version: str, way: str) -> str:
    return version if way == "dapdbg" else f"{way}, {version}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without the rows and columns that have no figure."""
    labels = 2 if header[1] == "Target" else 1
    rows = [row for row in rows if set(row[labels:]) - {MISSING}]
    kept = [at for at in range(len(header)) if any(row[at] != MISSING for row in rows)]
    lines = ["| " + " | ".join(row[at] for at in kept) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(kept) + "|", *lines[1:]]) if rows else ""


def _spread(values: Sequence[float]) -> float:
    """Half the distance between the quartiles."""
    if len(values) < 2:
        return 0
    low, _, high = quantiles(values, method="inclusive")
    return (high - low) / 2


def _number(value: float) -> str:
    digits = 0 if abs(value) >= 10 or value == int(value) else 1 if abs(value) >= 1 else 2
    return f"{float(f'{value:.3g}'):,.{digits}f}"


class Ratios:
    def __init__(self, samples: Iterable[Sample]) -> None:
        self.values: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        for sample in samples:
            self.values[sample.case, sample.version, sample.way].append(sample.ratio)

    def attached(self, pythons: Sequence[Interpreter], has_monitoring: bool) -> str:
        versions = [each.version for each in pythons if each.has_monitoring == has_monitoring]
        columns = [(version, way) for way in ("dapdbg", "debugpy") for version in versions]
        rows = []
        for case in CASES:
            target = case.targets[0 if has_monitoring else 1]
            cells = [
                self._cell(case, version, way, target if way == "dapdbg" else None)
                for version, way in columns
            ]
            rows.append([case.name, f"{target:.2f}", *cells])
        return _table(["Work", "Target", *(column(*each) for each in columns)], rows)

    def observed(self, pythons: Sequence[Interpreter]) -> Iterator[str]:
        for at, (ours, *peers) in enumerate([["record"], ["profile", "py-spy", "torch.profiler"]]):
            columns = [(each.version, way) for way in (ours, *peers) for each in pythons]
            rows = []
            for case in CASES:
                if case.observed_targets:
                    target = case.observed_targets[at]
                    cells = [
                        self._cell(case, version, way, target if way == ours else None)
                        for version, way in columns
                    ]
                    rows.append([case.name, f"{target:.2f}", *cells])
            yield _table(["Work", "Target", *(column(*each) for each in columns)], rows)

    def spreads(self) -> str:
        ours = ("dapdbg", "record", "profile")
        found = [_spread(values) for key, values in self.values.items() if key[2] in ours]
        if not found:
            return ""
        return (
            f"dapdbg's spread is {median(found):.3f} in the median cell, {max(found):.3f} at most."
        )

    def _cell(self, case: Case, version: str, way: str, target: float | None) -> str:
        """Bold if it misses the target by more than its spread."""
        values = self.values.get((case.name, version, way))
        if not values:
            return MISSING
        middle = median(values)
        text = f"{middle:.2f}" if middle < 2 else _number(middle)
        return f"**{text}**" if target and middle - _spread(values) > target else text


def other_figures(figures: Figures) -> Iterator[str]:
    """Those with a target, and then the rest."""
    columns = sorted({name for row in figures.values() for name in row})

    def cells(name: str) -> list[str]:
        row = figures.get(name, {})
        return [_number(row[each]) if each in row else MISSING for each in columns]

    if columns:
        yield _table(["", "Target", *columns], ([n, aim, *cells(n)] for n, aim in TARGETS.items()))
        yield _table(["", *columns], ([n, *cells(n)] for n in figures if n not in TARGETS))
