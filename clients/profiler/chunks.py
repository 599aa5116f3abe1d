"""What a process sends while it is profiled. protocol/link/profile.hpp explains the fields."""

from __future__ import annotations

from typing import Any, NamedTuple

#: A `Count.state`.
RUNNABLE, ASLEEP, AWAITS_GIL = range(3)
#: A `part` of an epoch.
FIRST, MIDDLE, END = range(3)
NANOSECOND = 1e-9


class Stage(NamedTuple):
    kind: str
    loader: int
    name: str


class Frame(NamedTuple):
    function: str
    owner: str
    place: str
    path: str
    line: int
    callee: str
    user_code: bool


class Thread(NamedTuple):
    thread: int
    name: str
    cpu: int
    run_delay: int


class Count(NamedTuple):
    thread: int
    stages: list[int]
    frames: list[int]
    state: int
    holds_gil: bool
    time: int


class Total(NamedTuple):
    stage: int
    thread: int
    part: int
    magnitude: int
    calls: int
    time: int
    between: int
    samples: int


class Span(NamedTuple):
    stage: int
    thread: int
    part: int
    epoch: int
    batch: int | None
    number: int | None
    begin: int
    end: int

    @property
    def seconds(self) -> float:
        return (self.end - self.begin) * NANOSECOND


class Source(NamedTuple):
    thread: int
    begin: int
    sample: str
    source: str
    breakpoint: str


class Setting(NamedTuple):
    loader: int
    name: str
    value: str


class Chunk(NamedTuple):
    begin: int
    end: int
    clock_offset: int
    name: str
    rank: int | None
    millicores: int
    cpu: int
    anonymous_bytes: int
    private_bytes: int
    lost_calls: int
    dropped_spans: int
    stages: list[Stage]
    frames: list[Frame]
    threads: list[Thread]
    counts: list[Count]
    totals: list[Total]
    spans: list[Span]
    open: list[Span]
    slowest: list[Span]
    sources: list[Source]
    settings: list[Setting]
    # The adapter adds these.
    host: str
    pid: int
    parent_pid: int

    @property
    def seconds(self) -> float:
        return (self.end - self.begin) * NANOSECOND


_LISTS: tuple[Any, ...] = (Stage, Frame, Thread, Count, Total, Span, Span, Span, Source, Setting)


def parse(event: dict[str, Any]) -> Chunk:
    """From the body of a `dapdbg/profileChunk`."""
    numbers, lists = event["chunk"][: -len(_LISTS)], event["chunk"][-len(_LISTS) :]
    rows = (list(map(kind._make, each)) for kind, each in zip(_LISTS, lists, strict=True))
    return Chunk._make((*numbers, *rows, event["host"], event["pid"], event["parentPid"]))
