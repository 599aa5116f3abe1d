"""The report as HTML, in the order that it has in a terminal."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ..model import Finding, HotLine, Loader, Memory, Report, Split, Thread
from ..units import duration, size
from .elements import Child, element, legend, swatch, table

#: By the fields of `Split`, which are also colours.
SPLIT = {"cpu": "CPU", "io": "I/O wait", "gil": "GIL wait", "no_core": "no free core"}


def sections(report: Report) -> Iterator[Element]:
    yield element("h1", "dapdbg profile ", element("small", duration(report.seconds)))
    for loader in report.loaders:
        yield element("section", *_loader(loader))
    if report.findings:
        advice = element("ol", *map(_finding, report.findings))
        yield element("section", element("h2", "What to change"), advice, id="advice")
    if report.threads and not report.loaders:
        yield element("section", element("h2", "Threads"), _threads(report.threads))
    for note in report.notes:
        yield element("p", note, class_="note")


def _loader(loader: Loader) -> Iterator[Element]:
    rank = "" if loader.rank is None else f"rank {loader.rank} · "
    yield element("h2", rank, loader.name)
    share = "" if loader.wait_share is None else f"{loader.wait_share:.0%}"
    yield element("p", element("b", share), element("span", loader.verdict), class_="verdict")
    if loader.steps:
        rows = (
            [
                step.name,
                f"{step.share:.0%}",
                "" if step.seconds_per_sample is None else duration(step.seconds_per_sample),
                _bar(step.split, step.share / (loader.steps[0].share or 1)),
                _line(step.hottest),
            ]
            for step in loader.steps
        )
        headings: list[Child] = ["Step", "Share", "A sample", legend(SPLIT), "Hottest line"]
        yield table(headings, rows, range(1, 3))
    if loader.slowest_samples:
        here = os.path.join(os.getcwd(), "")
        rows = (
            [
                str(each.sample),
                duration(each.seconds),
                each.source,
                each.breakpoint and element("code", each.breakpoint.removeprefix(here)),
            ]
            for each in loader.slowest_samples
        )
        yield table(["Slowest samples", "Time", "Source", "To stop on it, -b"], rows, range(1, 2))
    if hold_up := loader.hold_up:
        yield element(
            "p",
            f"For {hold_up.share:.0%} of the wait a later batch was ready, but its turn had not "
            f"come. {hold_up.worker} was awaited for {hold_up.worker_share:.0%} of that.",
        )
    if loader.workers:
        rows = (
            [each.name, str(each.batches), f"{each.busy_share:.0%}", *_memory(each.memory)]
            for each in loader.workers
        )
        yield table(["Worker", "Batches", "Busy", "Memory", "Growth"], rows, range(1, 4))


def _finding(finding: Finding) -> Element:
    gain = "" if finding.gain is None else f" Predicted: {finding.gain:.1f} times as fast."
    return element("li", finding.evidence, " ", element("b", finding.advice), gain)


def _threads(threads: list[Thread]) -> Element:
    longest = max(each.split.total for each in threads) or 1
    rows = (
        [it.name, _bar(it.split, it.split.total / longest), _line(next(iter(it.hottest), None))]
        for it in threads
    )
    return table(["Thread", legend(SPLIT), "Hottest line"], rows, range(0))


def _bar(split: Split, length: float) -> Element:
    shares = {name: part / (split.total or 1) for name, part in dataclasses.asdict(split).items()}
    title = ", ".join(f"{SPLIT[name]} {share:.0%}" for name, share in shares.items())
    parts = (swatch(name, share * length) for name, share in shares.items())
    return element("div", *parts, class_="bar", title=title, role="img")


def _line(line: HotLine | None) -> Element | None:
    if line is None:
        return None
    place = f"{line.frame.path.rpartition('/')[2]}:{line.frame.line}"
    return element("code", place, line.callee and f" → {line.callee}()", title=line.frame.path)


def _memory(memory: Memory) -> list[str]:
    causes = {"leak": "a leak", "copies": "pages copied after the fork"}
    rate = size(memory.bytes_per_second)
    return [size(memory.bytes), f"{rate}/s: {causes[memory.growth]}" if memory.growth else "none"]
