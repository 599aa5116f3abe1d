"""What a profile comes to: the report, its timeline and stacks, and the live view.

Times are seconds, sizes are bytes, and a share is from 0 to 1. Any string may be the program's own
text, so whoever shows one must escape it.
"""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass, field
from typing import Any, Literal

StepKind = Literal["read", "transform", "function", "collate", "send", "pin"]
Cause = Literal[
    "transform",
    "storage",
    "outliers",
    "collate",
    "transfer",
    "startup",
    "gil",
    "workers",
    "prefetch",
    "threads",
    "straggler",
    "leak",
    "copies",
]
SpanKind = Literal["start", "wait", "batch", "sample", "collate", "send", "task"]


@dataclass
class Split:
    """What a thread's time went on. The four add up to its wall-clock time."""

    cpu: float = 0.0
    #: Asleep on anything but the GIL: a file, a socket, a lock or a timer.
    io: float = 0.0
    gil: float = 0.0
    #: Ready to run, with no core to run on.
    no_core: float = 0.0

    @property
    def total(self) -> float:
        return self.cpu + self.io + self.gil + self.no_core


@dataclass(frozen=True)
class Frame:
    #: With its class, or its place in a list, as in `Compose[2] Blur.__call__`.
    function: str
    path: str
    line: int


@dataclass
class HotLine:
    frame: Frame
    #: The native function that the line was calling, as the source spells it, or "".
    callee: str
    #: Of its step's or thread's time.
    share: float


@dataclass
class Step:
    name: str
    kind: StepKind
    #: Its own time, without the steps inside it, in all workers together.
    seconds: float
    #: Of all the loader's steps.
    share: float
    #: None where samples cannot be counted.
    seconds_per_sample: float | None
    split: Split
    hottest: HotLine | None


@dataclass
class SlowSample:
    #: As `pipeline.sample` has it, or else the number of the item, or of the worker's task.
    sample: int | str
    seconds: float
    worker: str
    epoch: int | None = None
    batch: int | None = None
    source: str | None = None
    #: What to give `dapdbg -b` to stop on it.
    breakpoint: str | None = None


@dataclass
class HoldUp:
    """Batches come in order, so the consumer can wait for one while later ones are ready."""

    #: Of the consumer's waiting.
    share: float
    #: The worker that was awaited for longest, and its part of `share`'s time.
    worker: str
    worker_share: float


@dataclass
class Memory:
    """What a process has allocated, without mapped files and shared memory."""

    bytes: int = 0
    #: Of those, the ones that it does not share with its parent. None until that was read.
    private_bytes: int | None = None
    growth: Literal["leak", "copies"] | None = None
    #: Of that growth.
    bytes_per_second: float = 0.0


@dataclass
class Worker:
    """The processes that a loader starts under one name, epoch after epoch, count as one."""

    name: str
    host: str
    pid: int
    batches: int
    busy_share: float
    memory: Memory


@dataclass
class Loader:
    """One loader on one rank, or a pool."""

    name: str
    library: str
    rank: int | None
    #: The consumer's time in waiting for data, apart from start-up and each epoch's first batch.
    #: None where no wait can be seen.
    wait_share: float | None
    #: With those too.
    total_wait_share: float | None
    #: For how long its consumer was in its epochs.
    seconds: float
    wait_seconds: float
    #: Starting and ending epochs, and waiting for their first batches.
    startup_seconds: float
    first_batch_seconds: float
    epochs: int
    batches: int
    samples: int
    verdict: str
    #: Such as `num_workers`, as the library spells them.
    settings: dict[str, int | bool | None] = field(default_factory=dict)
    #: Longest first, as are the samples.
    steps: list[Step] = field(default_factory=list)
    slowest_samples: list[SlowSample] = field(default_factory=list)
    mean_sample_seconds: float | None = None
    hold_up: HoldUp | None = None
    workers: list[Worker] = field(default_factory=list)


@dataclass
class Finding:
    cause: Cause
    loader: str
    rank: int | None
    #: What was measured, and what to change: a sentence each.
    evidence: str
    advice: str
    #: How many times as fast the loop should then be. None where that cannot be worked out.
    gain: float | None = None
    #: The arguments to give the loader, if that is the advice.
    settings: dict[str, int | bool] = field(default_factory=dict)


@dataclass
class Thread:
    name: str
    host: str
    pid: int
    split: Split
    hottest: list[HotLine]


@dataclass(frozen=True)
class Track:
    """One thread of one process."""

    role: Literal["consumer", "worker"]
    name: str
    host: str
    pid: int
    thread: int


@dataclass(frozen=True)
class Span:
    #: An index into `Timeline.tracks`. A track's spans nest or are apart.
    track: int
    kind: SpanKind
    #: Such as `batch 3`.
    name: str
    #: Since the profile began.
    start: float
    end: float
    #: The same for a batch's making (`batch`) and the wait that ends with its delivery (`wait`).
    link: int | None = None


@dataclass
class Timeline:
    tracks: list[Track] = field(default_factory=list)
    #: The latest, in order of their starts, and an enclosing one first.
    spans: list[Span] = field(default_factory=list)
    #: How many were left out, to keep it small.
    dropped: int = 0


@dataclass(frozen=True)
class Stack:
    #: The threads that it stands for, such as `DataLoader worker`.
    group: str
    #: Outermost first.
    frames: tuple[Frame, ...]
    split: Split


@dataclass
class Report:
    seconds: float
    #: The longest wait first.
    loaders: list[Loader] = field(default_factory=list)
    #: The most important first. Empty for a healthy job.
    findings: list[Finding] = field(default_factory=list)
    #: The busiest threads. For a job with no known loader, they are the whole report.
    threads: list[Thread] = field(default_factory=list)
    #: What could not be seen, and how the profile ended, if not as planned.
    notes: list[str] = field(default_factory=list)
    #: Of a program that was started for the profile, and ended by itself.
    exit_status: int | None = None
    timeline: Timeline = field(default_factory=Timeline)
    stacks: list[Stack] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """What `--json` writes: all but the timeline and the stacks."""
        fields: dict[str, Any] = to_json(dataclasses.replace(self, timeline=Timeline(), stacks=[]))
        del fields["timeline"], fields["stacks"]
        return fields


@dataclass
class LiveWorker:
    name: str
    host: str
    pid: int
    thread: int
    #: Such as `sample 23`, or "" between batches, and for how long it has been on that.
    doing: str
    doing_seconds: float
    #: The step that took most of its time, or "", and that step's hottest line.
    step: str
    hottest: HotLine | None
    #: Of its time at work. The rest of `Live.seconds` it had nothing to do.
    split: Split
    memory: Memory


@dataclass
class LiveLoader:
    name: str
    rank: int | None
    batches_per_second: float
    wait_share: float | None
    workers: list[LiveWorker]


@dataclass
class Live:
    """The last `seconds` of a job."""

    seconds: float
    loaders: list[LiveLoader]
    threads: list[Thread]


def to_json(value: Any) -> Any:
    """Any of these classes as dicts and lists, with its fields' names in camel case."""
    if dataclasses.is_dataclass(value):
        return {
            re.sub("_(.)", lambda found: found[1].upper(), each.name): to_json(
                getattr(value, each.name)
            )
            for each in dataclasses.fields(value)
        }
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    return round(value, 6) if isinstance(value, float) else value
