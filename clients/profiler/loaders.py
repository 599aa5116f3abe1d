"""What was measured of each loader: its consumer's wait, its steps, samples and workers."""

from __future__ import annotations

import ast
import bisect
import dataclasses
import itertools
import statistics
from collections import defaultdict
from dataclasses import dataclass

from . import model, steps
from .chunks import END, FIRST, MIDDLE
from .groups import SAMPLE_KINDS, Actor, Call, Group, Sampled, WorkerSums, slowest_of
from .libraries import KERAS, POOLS, library_named
from .tally import Tally

#: Below this wait share, a quicker loader would make little difference.
LIMITING_SHARE = 0.1
#: The same for a consumer that only fills a buffer, and rests when that is full.
_LIMITING_SHARE_AHEAD = 0.85
_LEAST_HOLD_UP = 0.2
_LEAST_PART = 0.03
_SETTING_WORDS = {"True": True, "False": False, "None": None}


@dataclass
class Measured:
    """A loader of the report, with the sums that advice on it needs."""

    loader: model.Loader
    #: These are two where the workers cannot tell which loader they work for, as in tf.data.
    consumer: Group
    work: Group
    consumers: set[Actor]

    @property
    def is_unawaited_pool(self) -> bool:
        return library_named(self.loader.library) in POOLS and not self.consumers

    @property
    def reads_ahead(self) -> bool:
        """Whether the consumer that was seen is a thread of tf.data's, not the training loop."""
        is_keras = self.loader.library == KERAS.name
        return is_keras and any(it.thread != it.process.pid for it in self.consumers)

    @property
    def is_limit(self) -> bool:
        least = _LIMITING_SHARE_AHEAD if self.reads_ahead else LIMITING_SHARE
        return (self.loader.wait_share or 0) >= least

    @property
    def keeps_up(self) -> bool:
        """Of a consumer that reads ahead, neither this nor `is_limit` may be certain."""
        share = self.loader.wait_share
        return share is not None and share < (0.5 if self.reads_ahead else LIMITING_SHARE)


def measure_all(tally: Tally) -> list[Measured]:
    """The longest wait first."""
    groups = list(tally.groups.values())
    timed = [each for each in groups if _is_timed(tally, each)]
    untimed = {(it.library, it.rank): it for it in groups if it.steps and it not in timed}
    pairs = [(it, it if it.steps else untimed.get((it.library, it.rank), it)) for it in timed]
    paired = {work for _, work in pairs}
    # A pool that another library is built on is now and then seen in between that one's tasks.
    least = _LEAST_PART * max(map(_sampled_seconds, groups), default=0)
    pairs += [(it, it) for it in groups if _sampled_seconds(it) > least and it not in paired]
    measured = [_measure(tally, *pair) for pair in pairs]
    # Nor is one of any interest that a framework keeps for its own chores.
    measured = [it for it in measured if not it.is_unawaited_pool] or measured
    return sorted(measured, key=lambda each: (-each.loader.wait_seconds, -each.loader.seconds))


def _sampled_seconds(group: Group) -> float:
    return sum(each.split.total for each in group.steps.values())


def _is_timed(tally: Tally, group: Group) -> bool:
    return bool(group.delivered or group.starts.calls or _open_calls(tally, group, "wait"))


def _open_calls(tally: Tally, group: Group, *kinds: str) -> list[Call]:
    processes = {each.process for each in (*group.consumers, *group.workers)}
    # A consumer that is stuck in its first wait is in no total.
    among = processes if group.consumers else tally.processes.values()
    calls = (call for it in among for owner, call in it.open if owner is group)
    return [call for call in calls if call.kind in kinds]


def _measure(tally: Tally, consumer: Group, work: Group) -> Measured:
    waits = [each.seconds for each in consumer.waits]
    for call in _open_calls(tally, consumer, "wait"):
        waits[call.span.part] += call.span.seconds
    steady = waits[MIDDLE] + consumer.between
    startup = consumer.starts.seconds + waits[END]
    consumers = consumer.consumers
    if not _is_timed(tally, consumer):
        seen = {it: it.waits[work].totals() for it in tally.actors.values() if work in it.waits}
        consumers = {max(seen, key=seen.__getitem__)} if seen else set()
        waits[MIDDLE], steady = max(seen.values(), default=(0.0, 0.0))
    seconds = steady + startup + waits[FIRST]
    has_middle = steady > 0 and (waits[MIDDLE] > 0 or not consumer.delivered)

    times = work.sample_times().values()
    timed_samples = sum(each.calls for each in times)
    samples = work.samples_in_batches or timed_samples
    loader = model.Loader(
        name=consumer.name,
        library=consumer.library,
        rank=consumer.rank,
        wait_share=min(waits[MIDDLE] / steady, 1.0) if has_middle else None,
        total_wait_share=min(1 - (steady - waits[MIDDLE]) / seconds, 1.0) if seconds else None,
        seconds=seconds,
        wait_seconds=waits[MIDDLE],
        startup_seconds=startup,
        first_batch_seconds=waits[FIRST],
        epochs=max(consumer.starts.calls, consumer.waits[FIRST].calls, min(consumer.delivered, 1)),
        batches=consumer.delivered,
        samples=samples,
        verdict="",
        settings={
            name: int(text) if text.isdecimal() else _SETTING_WORDS.get(text)
            for name, text in consumer.settings.items()
        },
        steps=_steps_of(work, samples),
        slowest_samples=_slowest_of(tally, work),
        mean_sample_seconds=sum(it.seconds for it in times) / timed_samples if times else None,
        hold_up=_hold_up_of(consumer),
        workers=_workers_of(work, max(seconds, 1e-9) if consumers else tally.seconds),
    )
    return Measured(loader, consumer, work, consumers)


def hot_lines(sampled: Sampled) -> list[model.HotLine]:
    """Hottest first, each with its commonest callee."""
    by_frame: defaultdict[model.Frame, dict[str, float]] = defaultdict(dict)
    for line, seconds in sampled.lines.items():
        by_frame[line.frame][line.callee] = seconds
    lines = [
        model.HotLine(
            frame,
            max(callees, key=callees.__getitem__),
            sum(callees.values()) / sampled.split.total,
        )
        for frame, callees in by_frame.items()
    ]
    return sorted(lines, key=lambda line: -line.share)


def _steps_of(group: Group, samples: int) -> list[model.Step]:
    """Sampling gives the steps' proportions. Where the journal has timed them, it gives the sum."""
    sampled = {name: each.split.total for name, each in group.steps.items()}
    collating = group.collates.seconds
    in_samples = [name for name in sampled if name.kind not in ("collate", "send", "pin")]
    seen = sum(sampled[name] for name in in_samples)
    timed = sum(each.seconds for each in group.batches) - collating
    seconds = dict(sampled)
    if seen and _covers(timed, seen):
        seconds.update({name: sampled[name] * timed / seen for name in in_samples})
    elif not seen and timed > 0:  # Its samples were too quick, or too few, for any look.
        seconds[steps.StepName("read", "read")] = timed
    if _covers(collating, sampled.get(steps.COLLATE, 0)):
        seconds[steps.COLLATE] = collating

    total, found = sum(seconds.values()), []
    for name, time in seconds.items():
        each = group.steps.get(name) or Sampled(model.Split(cpu=time))
        scale = time / each.split.total
        split = model.Split(*(part * scale for part in dataclasses.astuple(each.split)))
        hottest = next(iter(hot_lines(each)), None)
        per_sample = time / samples if samples else None
        found.append(model.Step(*name, time, time / total, per_sample, split, hottest))
    return sorted(found, key=lambda step: -step.seconds)


def _covers(timed: float, sampled: float) -> bool:
    """The journal's totals lack the calls that are still under way, which may be most of it."""
    return timed > max(0.7 * sampled - 0.1, 0)


def _slowest_of(tally: Tally, group: Group) -> list[model.SlowSample]:
    """One that never ended, as in a worker that hangs or was killed, counts as far as it got."""
    kind = group.sample_kind()
    unfinished = _open_calls(tally, group, *([kind] if kind else SAMPLE_KINDS))
    found = []
    for call in slowest_of([*group.slowest, *unfinished]):
        span, known = call.span, tally.source_of(call)
        sample: int | str = call.kind if span.number is None else span.number
        if known and known.sample:
            sample = _value_of(known.sample)
        found.append(
            model.SlowSample(
                sample,
                span.seconds,
                call.actor,
                span.epoch if span.epoch >= 0 else None,
                span.batch,
                (known and known.source) or None,
                (known and known.breakpoint) or None,
            )
        )
    return found


def _value_of(text: str) -> int | str:
    """From the `repr` of one of those, unless it was cut short."""
    try:
        value: int | str = ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text
    return value


def _hold_up_of(group: Group) -> model.HoldUp | None:
    """The waits for an unusually slow batch, from when another worker had a later one ready."""
    if len(group.workers) < 2 or not group.made:
        return None
    usual = statistics.median_low(call.span.seconds for call in group.made)
    made = sorted(
        (call for call in group.made if call.span.batch is not None and call.span.part != END),
        key=_number_of,
    )
    numbers = list(map(_number_of, made))
    earliest_ends = list(itertools.accumulate((it.span.end for it in reversed(made)), min))[::-1]
    held: defaultdict[str, int] = defaultdict(int)
    waited = 0
    for wait in group.taken:
        if wait.span.part != MIDDLE or wait.span.batch is None:
            continue
        at = bisect.bisect_left(numbers, _number_of(wait))
        if at + 1 >= len(made) or numbers[at] != _number_of(wait):
            continue
        waited += wait.span.end - wait.span.begin
        if made[at].span.seconds > 1.5 * usual:
            since = max(wait.span.begin, earliest_ends[at + 1])
            held[made[at].actor] += max(min(wait.span.end, made[at].span.end) - since, 0)
    total = sum(held.values())
    if not total or total < _LEAST_HOLD_UP * waited:
        return None
    worker = max(held, key=held.__getitem__)
    return model.HoldUp(total / waited, worker, held[worker] / total)


def _number_of(call: Call) -> tuple[int, int]:
    return call.span.epoch, call.span.batch or 0


def _workers_of(group: Group, seconds: float) -> list[model.Worker]:
    def describe(actor: Actor, sums: WorkerSums) -> model.Worker:
        memory = sums.process.memory.summary()
        if sums.grown and not memory.growth:
            memory = sums.grown.memory.summary()
        busy = min(sums.split.total / seconds, 1.0)
        return model.Worker(
            actor.name, sums.process.host, sums.process.pid, sums.batches, busy, memory
        )

    workers = itertools.starmap(describe, group.workers.items())
    return sorted(workers, key=lambda worker: (len(worker.name), worker.name))
