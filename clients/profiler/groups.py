"""The running sums for one loader, or one library's workers, on one rank. All are bounded."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from . import chunks
from .memory import History
from .model import Split
from .steps import Line, StepName

#: The kinds of call that are one sample, or the nearest that a library has to one.
SAMPLE_KINDS = ("sample", "item", "task")
_MOST_LINES = 256
_MOST_UNPLACED = 64
_MOST_SLOW_SAMPLES = 10
#: How many of the latest batches are kept one by one.
_MOST_BATCHES = 1024


def add_split(total: Split, part: Split) -> None:
    total.cpu += part.cpu
    total.io += part.io
    total.gil += part.gil
    total.no_core += part.no_core


@dataclass
class Sum:
    calls: int = 0
    seconds: float = 0.0

    def add(self, calls: int, seconds: float) -> None:
        self.calls += calls
        self.seconds += seconds

    @property
    def mean(self) -> float:
        return self.seconds / self.calls if self.calls else 0.0


@dataclass
class Sampled:
    """Time that was seen by sampling, and the lines that it was seen on."""

    split: Split = field(default_factory=Split)
    lines: defaultdict[Line, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, line: Line, split: Split) -> None:
        add_split(self.split, split)
        self.lines[line] += split.total
        if len(self.lines) > _MOST_LINES:
            for rare in sorted(self.lines, key=self.lines.__getitem__)[: _MOST_LINES // 2]:
                del self.lines[rare]


@dataclass
class SampledWaits:
    """A consumer whose library has no hook on its waits. A chunk is too coarse to show where the
    first wait began or the last ended, so the chunks at either end count only if there is no other.
    """

    ends: list[tuple[float, float]] = field(default_factory=list)
    waiting: float = 0.0
    seconds: float = 0.0
    _quiet: float = 0.0

    def add(self, waiting: float, seconds: float) -> None:
        if not waiting:
            self._quiet += seconds
            return
        if len(self.ends) == 2:
            last_waiting, last_seconds = self.ends.pop()
            self.waiting += last_waiting
            self.seconds += last_seconds
        self.seconds += self._quiet
        self._quiet = 0.0
        self.ends.append((waiting, seconds))

    def totals(self) -> tuple[float, float]:
        """The time in waiting, and all the time."""
        ends = self.ends if self.seconds < 1 else []
        return self.waiting + sum(it[0] for it in ends), self.seconds + sum(it[1] for it in ends)


@dataclass(eq=False)
class Process:
    host: str
    pid: int
    name: str = ""
    rank: int | None = None
    memory: History = field(default_factory=History)
    has_worked: bool = False
    #: By thread or pool of threads, and stage: the group that a task was last seen to work for.
    task_groups: dict[tuple[int | str, int], Group] = field(default_factory=dict)
    #: Of tasks whose group is not known yet.
    unplaced: deque[chunks.Total] = field(default_factory=lambda: deque(maxlen=_MOST_UNPLACED))
    #: The groups that it last made batches for, and took batches from.
    works_for: Group | None = None
    consumes: Group | None = None
    #: The calls that were under way in its last chunk.
    open: list[tuple[Group, Call]] = field(default_factory=list)


@dataclass(eq=False)
class Actor:
    """A thread. Those of one name in the processes of one name count as one."""

    name: str
    #: These two are the latest.
    process: Process
    thread: int
    sampled: Sampled = field(default_factory=Sampled)
    #: For how long it held the GIL while it was not at work for a loader.
    holding: Sampled = field(default_factory=Sampled)
    waits: dict[Group, SampledWaits] = field(default_factory=dict)


@dataclass
class WorkerSums:
    process: Process
    thread: int
    batches: int = 0
    split: Split = field(default_factory=Split)
    steps: defaultdict[StepName, float] = field(default_factory=lambda: defaultdict(float))
    #: An earlier process of this name, whose memory grew.
    grown: Process | None = None


class Call(NamedTuple):
    """A span, and who made it."""

    span: chunks.Span
    kind: str
    actor: str
    process: Process


def slowest_of(calls: list[Call]) -> list[Call]:
    """Longest first. A sample that is slow in every epoch comes once."""
    distinct: dict[object, Call] = {}
    for call in sorted(calls, key=lambda each: -each.span.seconds):
        has_index = call.kind == "sample" and call.span.number is not None
        distinct.setdefault(call.span.number if has_index else call, call)
    return list(distinct.values())[:_MOST_SLOW_SAMPLES]


@dataclass(eq=False)
class Group:
    name: str
    library: str
    rank: int | None
    settings: dict[str, str] = field(default_factory=dict)

    # The consumer's side. The journal times these, and the sampler sees the rest.
    waits: tuple[Sum, ...] = field(default_factory=lambda: (Sum(), Sum(), Sum()))
    between: float = 0.0
    starts: Sum = field(default_factory=Sum)
    #: From the start of the first epoch to its first batch.
    first_epoch_start: float = 0.0
    consumers: set[Actor] = field(default_factory=set)
    #: In taking batches from other processes, and the part of that in fetching their handles.
    receiving: float = 0.0
    fetching_handles: float = 0.0

    # The workers' side.
    batches: tuple[Sum, ...] = field(default_factory=lambda: (Sum(), Sum(), Sum()))
    collates: Sum = field(default_factory=Sum)
    samples_in_batches: int = 0
    #: By the kind of call, and then by the magnitude of its time.
    samples: defaultdict[str, defaultdict[int, Sum]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Sum))
    )
    steps: defaultdict[StepName, Sampled] = field(default_factory=lambda: defaultdict(Sampled))
    workers: dict[Actor, WorkerSums] = field(default_factory=dict)
    #: The CPU time of its workers' processes, and the part of it on threads that run no Python.
    cpu: float = 0.0
    native_cpu: float = 0.0
    slowest: list[Call] = field(default_factory=list)
    made: deque[Call] = field(default_factory=lambda: deque(maxlen=_MOST_BATCHES))
    taken: deque[Call] = field(default_factory=lambda: deque(maxlen=_MOST_BATCHES))

    def worker(self, actor: Actor) -> WorkerSums:
        sums = self.workers.setdefault(actor, WorkerSums(actor.process, actor.thread))
        if sums.process is not actor.process and sums.process.memory.summary().growth:
            sums.grown = sums.process
        sums.process, sums.thread = actor.process, actor.thread
        return sums

    def add_slow(self, call: Call) -> None:
        self.slowest = slowest_of([*self.slowest, call])

    def sample_kind(self) -> str | None:
        """A stream's item may have several tasks inside it, such as a decoder and a map."""
        return next((kind for kind in SAMPLE_KINDS if self.samples.get(kind)), None)

    def sample_times(self) -> dict[int, Sum]:
        return self.samples.get(self.sample_kind() or "", {})

    @property
    def delivered(self) -> int:
        return self.waits[chunks.FIRST].calls + self.waits[chunks.MIDDLE].calls
