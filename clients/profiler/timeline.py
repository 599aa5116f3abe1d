"""The timeline and the stacks of a report."""

from __future__ import annotations

from collections import defaultdict

from . import model
from .chunks import END, NANOSECOND
from .groups import Call, Group, add_split
from .tally import Tally

_KINDS: dict[str, model.SpanKind] = {
    "start": "start",
    "wait": "wait",
    "batch": "batch",
    "collate": "collate",
    "send": "send",
    "pin": "send",
    "task": "task",
}


def timeline_of(tally: Tally) -> model.Timeline:
    unfinished = [each for process in tally.processes.values() for each in process.open]
    calls = [*tally.spans, *unfinished]
    origin = min((host.begin + host.clock_offset for host in tally.hosts.values()), default=0)
    consumers = {_thread_of(call) for _, call in calls if call.kind in ("wait", "start")}
    names = {_thread_of(call): call.actor for _, call in calls}
    tracks = {thread: number for number, thread in enumerate(names)}
    unpaired: dict[tuple[Group, int, int], int] = {}

    spans: list[model.Span] = []
    for group, call in calls:
        span, link = call.span, None
        if call.kind in ("batch", "wait") and span.batch is not None and span.part != END:
            # Loaders that count as one give the same numbers again.
            key = (group, span.epoch, span.batch)
            link = unpaired.pop(key) if key in unpaired else unpaired.setdefault(key, len(spans))
        shift = tally.hosts[call.process.host].clock_offset - origin
        start, end = (span.begin + shift) * NANOSECOND, (span.end + shift) * NANOSECOND
        kind = _KINDS.get(call.kind, "sample")
        spans.append(model.Span(tracks[_thread_of(call)], kind, name_of(call), start, end, link))
    spans.sort(key=lambda each: (each.start, -each.end))
    return model.Timeline(
        [
            model.Track("consumer" if thread in consumers else "worker", name, *thread)
            for thread, name in names.items()
        ],
        spans,
        tally.span_count - len(tally.spans),
    )


def _thread_of(call: Call) -> tuple[str, int, int]:
    return call.process.host, call.process.pid, call.span.thread


def name_of(call: Call) -> str:
    span = call.span
    if call.kind == "start":
        return "start of epoch" if span.epoch < 0 else f"start of epoch {span.epoch}"
    if call.kind == "wait" and span.part == END:
        return "end of epoch"
    if call.kind == "wait":
        return "wait" if span.batch is None else f"wait for batch {span.batch}"
    number = span.batch if call.kind == "batch" else span.number
    is_numbered = number is not None and call.kind in ("batch", "sample", "item", "task")
    return f"{call.kind} {number}" if is_numbered else call.kind


def stacks_of(tally: Tally) -> list[model.Stack]:
    merged: defaultdict[tuple[str, tuple[model.Frame, ...]], model.Split] = defaultdict(model.Split)
    for (group, meaning), split in tally.stacks.items():
        add_split(merged[group, meaning.frames if meaning else ()], split)
    return [model.Stack(group, frames, split) for (group, frames), split in merged.items()]
