"""Adds up the chunks of a job's processes, in memory that does not grow with the job's length."""

from __future__ import annotations

import math
import re
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import chunks, steps
from .chunks import NANOSECOND, Chunk
from .groups import SAMPLE_KINDS, Actor, Call, Group, Process, SampledWaits, add_split
from .libraries import LIBRARIES, TORCH
from .memory import History
from .model import Split
from .steps import Meaning

_MOST_PROCESSES = 4096
_MOST_ACTORS = 8192
_MOST_GROUPS = 1024
_MOST_LOADERS_OF_A_LINE = 8
_MOST_STEPS = 512
_MOST_SOURCES = 8192
_MOST_STACKS = 20_000
_MOST_SPANS = 50_000
_OTHER_STEPS = steps.StepName("other steps", "function")

_WORK = ("sample", "item", "samples", "collate", "task", "batch")
_WAITS = ("wait", "start")
_Value = TypeVar("_Value")


@dataclass
class Host:
    clock_offset: int
    cores: float
    cpu: float = 0.0
    #: On its own clock.
    begin: int = 0
    end: int = 0
    #: Its CPU time and the time that passed, since a loader there gave its first batch.
    steady_cpu: float = 0.0
    steady_begin: int | None = None
    #: A cluster's workers have no parent in the job, but were started after its first process.
    lowest_pid: float = math.inf

    @property
    def busy_cores(self) -> float:
        """How many the job uses, apart from its start, which is mostly imports."""
        if self.steady_begin is None or self.end <= self.steady_begin:
            return self.cpu / max((self.end - self.begin) * NANOSECOND, 1e-3)
        return self.steady_cpu / ((self.end - self.steady_begin) * NANOSECOND)

    def add(self, chunk: Chunk) -> None:
        self.lowest_pid = min(self.lowest_pid, chunk.pid)
        self.cores = max(self.cores, chunk.millicores / 1000)
        self.cpu += chunk.cpu * NANOSECOND
        self.begin, self.end = min(self.begin, chunk.begin), max(self.end, chunk.end)
        if self.steady_begin is None and chunk.totals:
            self.steady_begin = chunk.end
        elif self.steady_begin is not None and chunk.end > max(self.steady_begin, chunk.begin):
            share = (chunk.end - max(chunk.begin, self.steady_begin)) / (chunk.end - chunk.begin)
            self.steady_cpu += share * chunk.cpu * NANOSECOND


@dataclass
class Tally:
    hosts: dict[str, Host] = field(default_factory=dict)
    #: In each of these four, the one that was last heard of comes last.
    processes: OrderedDict[tuple[str, int], Process] = field(default_factory=OrderedDict)
    actors: OrderedDict[tuple[object, ...], Actor] = field(default_factory=OrderedDict)
    groups: OrderedDict[tuple[object, ...], Group] = field(default_factory=OrderedDict)
    sources: OrderedDict[tuple[object, ...], chunks.Source] = field(default_factory=OrderedDict)
    #: By the threads' name with no number. None stands for the stacks that there was no room for.
    stacks: defaultdict[tuple[str, Meaning | None], Split] = field(
        default_factory=lambda: defaultdict(Split)
    )
    spans: deque[tuple[Group, Call]] = field(default_factory=lambda: deque(maxlen=_MOST_SPANS))
    span_count: int = 0
    lost_calls: int = 0

    def add(self, chunk: Chunk) -> None:
        host = self.hosts.setdefault(chunk.host, Host(chunk.clock_offset, 0, 0, chunk.begin))
        host.add(chunk)
        self.lost_calls += chunk.lost_calls
        _Reading(self, chunk).add_all()

    def continued(self) -> Tally:
        """An empty one that knows the same processes, and so their memory's history."""
        for process in self.processes.values():
            process.task_groups, process.open = {}, []
            process.works_for = process.consumes = None
        return Tally(processes=self.processes)

    @property
    def seconds(self) -> float:
        return max(((it.end - it.begin) * NANOSECOND for it in self.hosts.values()), default=0.0)

    @property
    def batches(self) -> int:
        """Of the loader that has given the most. A pool's tasks count as batches."""
        counts = (
            each.delivered or sum(worker.batches for worker in each.workers.values())
            for each in self.groups.values()
        )
        return max(counts, default=0)

    def source_of(self, call: Call) -> chunks.Source | None:
        return self.sources.get((call.process, call.span.thread, call.span.begin))


def _recall(table: OrderedDict[Any, _Value], key: object, new: _Value, most: int) -> _Value:
    """A full table forgets what it has not heard of for longest."""
    found = table.setdefault(key, new)
    table.move_to_end(key)
    if len(table) > most:
        table.popitem(last=False)
    return found


def _identity_of(loader: int) -> int:
    """A line that builds a loader over a new dataset in each epoch would fill the report. So its
    later ones count as its first, as they do in a journal that is full."""
    line, number = divmod(loader, 1 << 16)
    return loader if loader < 0 or number <= _MOST_LOADERS_OF_A_LINE else (line << 16) + 1


def _without_numbers(name: str) -> str:
    return re.sub(r"[ _-]?\d+", "", name).strip()


class _Reading:
    """One chunk, on its way into a tally."""

    def __init__(self, tally: Tally, chunk: Chunk) -> None:
        self._tally, self._chunk = tally, chunk
        self._threads = {each.thread: each for each in chunk.threads}
        self._callbacks = frozenset(each.name for each in chunk.settings if not each.loader)
        self._actors: dict[int, Actor] = {}
        self._loaders: dict[int, Group] = {}
        self._waiting: defaultdict[tuple[Actor, Group], float] = defaultdict(float)

        key = (chunk.host, chunk.pid)
        self._process = process = _recall(tally.processes, key, Process(*key), _MOST_PROCESSES)
        # A `multiprocessing` child's first thread has the name of its process.
        first = self._threads.get(chunk.pid)
        host = tally.hosts[chunk.host]
        is_child = chunk.pid > host.lowest_pid or (chunk.host, chunk.parent_pid) in tally.processes
        unnamed = f"pid {chunk.pid}" if is_child and chunk.rank is None else ""
        process.name = chunk.name or (first and first.name) or unnamed
        process.rank = chunk.rank

    def add_all(self) -> None:
        chunk, process = self._chunk, self._process
        if not process.has_worked:  # Until then it grows by its imports.
            process.memory, process.has_worked = History(), bool(chunk.totals)
        process.memory.add(chunk.end * NANOSECOND, chunk.anonymous_bytes, chunk.private_bytes)
        self._add_counts()
        # An epoch's start comes before its waits.
        totals = [it for it in (*process.unplaced, *chunk.totals) if it.stage < len(chunk.stages)]
        process.unplaced.clear()
        for total in sorted(totals, key=lambda it: chunk.stages[it.stage].kind != "start"):
            self._add_total(total)
        self._add_waits()
        self._add_spans()
        for source in chunk.sources:
            key = (process, source.thread, source.begin)
            known = _recall(self._tally.sources, key, source, _MOST_SOURCES)
            if source.source and not known.source:
                self._tally.sources[key] = source
        for setting in chunk.settings:
            if group := self._loaders.get(setting.loader):
                group.settings[setting.name] = setting.value
        if (group := process.works_for) and group is not process.consumes:
            group.cpu += chunk.cpu * NANOSECOND
            in_python = sum(each.cpu for each in chunk.threads) if chunk.threads else chunk.cpu
            group.native_cpu += max(chunk.cpu - in_python, 0) * NANOSECOND

    # Whose it is.

    def _actor(self, thread: int) -> Actor:
        if thread not in self._actors:
            process, known = self._process, self._threads.get(thread)
            own = "" if thread == process.pid else (known and known.name) or f"thread {thread}"
            rank = "" if process.rank is None else f"rank {process.rank}"
            role = process.name.removeprefix(rank).removeprefix(" · ")
            name = " · ".join(filter(None, [rank, role, own])) or "main thread"
            # Two loaders name their workers alike.
            loader = next((it.loader for it in self._chunk.stages if it.loader), 0) if role else 0
            key = (process.host, name, _identity_of(loader))
            actor = _recall(self._tally.actors, key, Actor(name, process, thread), _MOST_ACTORS)
            actor.process, actor.thread = process, thread
            self._actors[thread] = actor
        return self._actors[thread]

    def _named_group(self, name: str, library: str, loader: int = 0) -> Group:
        key = (self._chunk.rank, _identity_of(loader), name)
        known = self._tally.groups.get(key) or Group(name, library, self._chunk.rank)
        return _recall(self._tally.groups, key, known, _MOST_GROUPS)

    def _loader(self, stage: chunks.Stage) -> Group:
        if stage.loader not in self._loaders:
            library = next((it for it in LIBRARIES if stage.name.startswith(it.name)), TORCH)
            self._loaders[stage.loader] = self._named_group(stage.name, library.name, stage.loader)
        return self._loaders[stage.loader]

    def _group_of(self, thread: int, number: int) -> Group | None:
        """A task's library shows only in its stacks. So it has none until one has been sampled."""
        stage, known = self._chunk.stages[number], self._process.task_groups
        if stage.loader:
            return self._loader(stage)
        return known.get((thread, number)) or known.get((self._pool_of(thread), number))

    def _pool_of(self, thread: int) -> str:
        return _without_numbers(self._actor(thread).name)

    def _group_at_work(self, count: chunks.Count, meaning: Meaning) -> Group | None:
        stages = [(at, self._chunk.stages[at]) for at in count.stages]
        stages = [(at, stage) for at, stage in stages if stage.kind in (*_WORK, *_WAITS)]
        if stages and stages[-1][1].kind in _WORK:
            if loaders := [stage for _, stage in stages if stage.loader and stage.kind in _WORK]:
                group = self._loader(loaders[-1])
            elif meaning.awaits_pool:
                return None
            elif meaning.runner:
                group = self._named_group(meaning.runner.name, meaning.runner.name)
            else:
                number, stage = stages[-1]
                earlier = self._group_of(count.thread, number)
                group = earlier or self._named_group(stage.name, stage.name)
            known = self._process.task_groups
            if len(known) > _MOST_ACTORS:
                known.clear()
            for owner in (count.thread, self._pool_of(count.thread)):
                known[owner, stages[-1][0]] = group
            return group
        if not stages and meaning.awaited and meaning.awaited.reads_in_wait:
            return self._named_group(meaning.awaited.name, meaning.awaited.name)
        return None

    # What was sampled.

    def _split_of(self, count: chunks.Count) -> Split:
        seconds = count.time * NANOSECOND
        if count.state != chunks.RUNNABLE:
            return Split(io=seconds) if count.state == chunks.ASLEEP else Split(gil=seconds)
        # A sample cannot tell whether a runnable thread has a core. The kernel's totals can.
        thread = self._threads.get(count.thread)
        delayed = thread.run_delay / (thread.run_delay + thread.cpu) if thread and thread.cpu else 0
        return Split(cpu=seconds * (1 - delayed), no_core=seconds * delayed)

    def _add_counts(self) -> None:
        chunk, seen = self._chunk, []
        for count in chunk.counts:
            # A process that has joined again has a new journal, which may lack an old stage.
            if all(stage < len(chunk.stages) for stage in count.stages):
                stack = tuple([chunk.frames[at] for at in reversed(count.frames)])
                seen.append((count, steps.meaning_of(stack, self._callbacks)))
        # The stacks that show a task's library come first, and tell it for those that are cut off.
        for count, meaning in sorted(seen, key=lambda it: it[1].runner is None):
            self._add_count(count, meaning)

    def _add_count(self, count: chunks.Count, meaning: Meaning) -> None:
        actor, split = self._actor(count.thread), self._split_of(count)
        actor.sampled.add(meaning.plain_line, split)
        key = (_without_numbers(actor.name), meaning)
        has_room = key in self._tally.stacks or len(self._tally.stacks) < _MOST_STACKS
        add_split(self._tally.stacks[key if has_room else ("other threads", None)], split)

        stages = [self._chunk.stages[at] for at in count.stages]
        waited = next((it for it in reversed(stages) if it.kind in _WAITS and it.loader), None)
        group = self._group_at_work(count, meaning)
        if (
            waited is None
            and meaning.awaited
            and (group is None or meaning.runner is meaning.awaited)
        ):
            awaited = self._named_group(meaning.awaited.name, meaning.awaited.name)
            self._waiting[actor, awaited] += split.total
        if group is not None:
            is_collating = bool(stages) and stages[-1].kind == "collate"
            self._add_step(
                group, actor, steps.COLLATE if is_collating else meaning.step, meaning, split
            )
            return
        if count.holds_gil:
            actor.holding.add(meaning.plain_line, split)
        if meaning.transfer is not None:
            self._add_transfer(waited and self._loader(waited), meaning, split)

    def _add_step(
        self, group: Group, actor: Actor, step: steps.StepName, meaning: Meaning, split: Split
    ) -> None:
        if step not in group.steps and len(group.steps) >= _MOST_STEPS:
            step = _OTHER_STEPS
        group.steps[step].add(meaning.line, split)
        if actor in group.workers or len(group.workers) < _MOST_ACTORS:
            worker = group.worker(actor)
            add_split(worker.split, split)
            worker.steps[step] += split.total
        self._process.works_for = group

    def _add_transfer(self, awaited: Group | None, meaning: Meaning, split: Split) -> None:
        process = self._process
        if meaning.transfer == "send":
            # A sender sleeps when the pipe is full, which is then the consumer's doing.
            if process.works_for not in (None, process.consumes) and not split.io:
                assert process.works_for is not None
                process.works_for.steps[steps.SEND].add(meaning.line, split)
            return
        is_pin_thread = any(each.function == "_pin_memory_loop" for each in meaning.frames)
        if (group := awaited or (process.consumes if is_pin_thread else None)) is None:
            return
        if meaning.transfer == "pin":
            group.steps[steps.PIN].add(meaning.line, split)
            return
        group.steps[steps.SEND].add(meaning.line, split)
        group.receiving += split.total
        if meaning.transfer == "handles":
            group.fetching_handles += split.total

    def _add_waits(self) -> None:
        for actor, group in self._waiting:
            actor.waits.setdefault(group, SampledWaits())
        for actor in set(self._actors.values()):
            for group, waits in actor.waits.items():
                waits.add(self._waiting.get((actor, group), 0.0), self._chunk.seconds)

    # What the journal timed.

    def _add_total(self, total: chunks.Total) -> None:
        if (group := self._group_of(total.thread, total.stage)) is None:
            self._process.unplaced.append(total)
            return
        kind, seconds = self._chunk.stages[total.stage].kind, total.time * NANOSECOND
        if kind == "wait":
            group.waits[total.part].add(total.calls, seconds)
            if total.part == chunks.FIRST and not group.first_epoch_start:
                group.first_epoch_start = seconds / total.calls + group.starts.mean
            group.between += total.between * NANOSECOND
            if len(group.consumers) < _MOST_ACTORS:
                group.consumers.add(self._actor(total.thread))
            self._process.consumes = group
        elif kind == "start":
            group.starts.add(total.calls, seconds)
        elif kind == "collate":
            group.collates.add(total.calls, seconds)
        elif kind == "batch":
            group.batches[total.part].add(total.calls, seconds)
            group.samples_in_batches += total.samples
            self._process.works_for = group
        elif kind in SAMPLE_KINDS and total.part != chunks.END:
            group.samples[kind][total.magnitude].add(total.calls, seconds)
        is_unit = kind == "batch" or (kind == "task" and not group.samples_in_batches)
        if is_unit and total.part != chunks.END and len(group.workers) < _MOST_ACTORS:
            group.worker(self._actor(total.thread)).batches += total.calls

    def _calls(self, spans: list[chunks.Span]) -> list[tuple[Group, Call]]:
        stages = self._chunk.stages
        return [
            (
                group,
                Call(span, stages[span.stage].kind, self._actor(span.thread).name, self._process),
            )
            for span in spans
            if span.stage < len(stages) and (group := self._group_of(span.thread, span.stage))
        ]

    def _add_spans(self) -> None:
        chunk, tally = self._chunk, self._tally
        calls = self._calls(chunk.spans)
        tally.spans.extend(calls)
        tally.span_count += len(calls) + chunk.dropped_spans
        for group, call in calls:
            if call.kind == "batch":
                group.made.append(call)
            elif call.kind == "wait":
                group.taken.append(call)
        for group, call in self._calls(chunk.slowest):
            if call.kind == group.sample_kind():
                group.add_slow(call)
        # A library's task may run inside a pool's.
        tasks = {it.thread: it for it in chunk.open if self._is_task(it)}
        others = [it for it in chunk.open if not self._is_task(it)]
        self._process.open = self._calls([*others, *tasks.values()])

    def _is_task(self, span: chunks.Span) -> bool:
        stages = self._chunk.stages
        return span.stage < len(stages) and stages[span.stage].kind == "task"
