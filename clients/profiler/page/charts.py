"""The timeline and the flame graph. Both are bars in rows, which draw.js hands to ECharts."""

from __future__ import annotations

import dataclasses
import itertools
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from dapdbg.client.dap import Json
from dapdbg.client.screen import escape

from ..model import Report, Stack, Timeline
from ..units import duration
from .elements import element, legend
from .tables import SPLIT

_IDLE = 0.9
_KINDS = {
    "wait": "waiting for data",
    "start": "start-up",
    "batch": "batch",
    "sample": "sample or task",
    "collate": "collate",
    "send": "send",
}
#: A narrower frame is left out of the flame graph, as a share of the whole.
_NARROWEST = 0.0005

#: Its row, start, end, colour, label, and what is said of it under the pointer.
Bar = tuple[int, float, float, str, str, str]


def sections(report: Report) -> Iterator[Element]:
    if report.timeline.spans:
        hint = "Scroll to zoom, and drag to move."
        if dropped := report.timeline.dropped:
            hint += f" {dropped:,} spans are left out."
        yield _section("timeline", "Timeline", _KINDS, hint)
    if report.stacks:
        hint = "By wall clock, without idle helper threads. Click to zoom."
        yield _section("flame", "Flame graph", SPLIT, hint)


def data(report: Report) -> Json:
    return {"timeline": _timeline(report.timeline), "flame": _flame(report.stacks)}


def _section(name: str, title: str, colours: dict[str, str], hint: str) -> Element:
    caption = element("p", legend(colours), hint, class_="note")
    return element("section", element("h2", title), caption, element("div", id=name))


def _timeline(timeline: Timeline) -> Json:
    """A worker keeps its rows from epoch to epoch. A span is drawn under the one that it is in."""
    ends: dict[int, list[float]] = {}
    lanes = []
    for span in timeline.spans:
        around = ends[span.track] = [end for end in ends.get(span.track, ()) if end > span.start]
        track = timeline.tracks[span.track]
        lanes.append((track.role, len(track.name), track.name, len(around)))
        around.append(span.end)
    rows = {lane: row for row, lane in enumerate(sorted(set(lanes)))}
    bars: list[Bar] = [
        (
            rows[lane],
            round(span.start, 7),
            round(span.end, 7),
            "sample" if span.kind == "task" else span.kind,
            escape(span.name),
            duration(span.end - span.start),
        )
        for span, lane in zip(timeline.spans, lanes, strict=True)
    ]
    return {"rows": ["" if depth else escape(name) for *_, name, depth in rows], "bars": bars}


@dataclass
class _Node:
    seconds: Counter[str] = field(default_factory=Counter)
    #: By function and path.
    children: dict[tuple[str, str], _Node] = field(default_factory=dict)

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


def _is_idle(stack: Stack) -> bool:
    """A helper of the standard library's, such as a queue's feeder, that sleeps until needed."""
    if not stack.frames or stack.split.io < _IDLE * stack.split.total:
        return False
    library, outermost = os.path.split(stack.frames[0].path)
    return outermost == "threading.py" and all(
        it.path.startswith(library + os.sep) and "site-packages" not in it.path
        for it in stack.frames
    )


def _flame(stacks: list[Stack]) -> Json:
    root = _Node()
    for stack in itertools.filterfalse(_is_idle, stacks):
        node, split = root, dataclasses.asdict(stack.split)
        node.seconds.update(split)
        for key in [(stack.group, ""), *((it.function, it.path) for it in stack.frames)]:
            node = node.children.setdefault(key, _Node())
            node.seconds.update(split)

    bars: list[Bar] = []
    pending = [(0, 0.0, ("all threads", ""), root)] if root.total else []
    while pending:
        depth, start, (function, path), node = pending.pop()
        parts = [(name, part) for name, part in node.seconds.most_common() if part]
        split_text = ", ".join(f"{SPLIT[name]} {part / node.total:.0%}" for name, part in parts)
        detail = f"{os.path.basename(path)}\n{duration(node.total)}: {split_text}".lstrip()
        bars.append(
            (depth, start, start + node.total, parts[0][0], escape(function), escape(detail))
        )
        for key, child in sorted(node.children.items(), key=lambda it: -it[1].total):
            if child.total >= root.total * _NARROWEST:
                pending.append((depth + 1, start, key, child))
            start += child.total
    return {"rows": [""] * (1 + max((bar[0] for bar in bars), default=0)), "bars": bars}
