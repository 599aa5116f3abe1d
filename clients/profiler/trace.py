"""`--trace`: the timeline in Chrome's trace event format, which Perfetto opens."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from dapdbg.client.dap import Json
from dapdbg.client.screen import escape

from .model import Report, Span, Timeline


def write(report: Report, path: Path) -> None:
    events = [*_names(report.timeline), *_slices(report.timeline)]
    trace = {"traceEvents": events, "otherData": {"spansLeftOut": report.timeline.dropped}}
    Path(path).write_text(json.dumps(trace, separators=(",", ":")))


def _places(timeline: Timeline) -> list[Json]:
    """Numbers of our own, since two hosts, or two epochs, can have one pid."""
    processes: dict[tuple[str, int], int] = {}
    return [
        {"pid": processes.setdefault((track.host, track.pid), number), "tid": number}
        for number, track in enumerate(timeline.tracks, 1)
    ]


def _names(timeline: Timeline) -> Iterator[Json]:
    for track, place in zip(timeline.tracks, _places(timeline), strict=True):
        names = {"thread_name": track.name}
        if place["pid"] == place["tid"]:
            names["process_name"] = f"{track.name} (pid {track.pid} on {track.host})"
        for kind, name in names.items():
            yield {"ph": "M", "name": kind, **place, "args": {"name": escape(name)}}


def _slices(timeline: Timeline) -> Iterator[Json]:
    places = _places(timeline)
    made = {span.link for span in timeline.spans if span.kind == "batch"}
    linked = made & {span.link for span in timeline.spans if span.kind == "wait"} - {None}
    for span in timeline.spans:
        place = places[span.track]
        start, end = _nanoseconds(span.start), _nanoseconds(span.end)
        yield _slice(span, place, start, end)
        if span.link not in linked:
            continue
        arrow = {"name": "batch", "cat": "delivery", "id": span.link, **place}
        if span.kind == "batch":
            yield {"ph": "s", "ts": start / 1000, **arrow}
        elif span.kind == "wait":
            # An arrow ends where a slice starts, and the wait may have begun before the batch did.
            yield {"ph": "f", "ts": end / 1000, **arrow}
            yield {**_slice(span, place, end, end), "name": "delivered", "cat": "delivery"}


def _slice(span: Span, place: Json, start: int, end: int) -> Json:
    times = {"ts": start / 1000, "dur": (end - start) / 1000}
    return {"ph": "X", "name": escape(span.name), "cat": span.kind, **place, **times}


def _nanoseconds(seconds: float) -> int:
    """Whole ones, so that a slice that ends with its parent does not stick out of it."""
    return round(seconds * 1e9)
