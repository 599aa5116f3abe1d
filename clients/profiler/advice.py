"""What to change. Each rule gives a finding only where the measurements support it."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator

from . import model
from .chunks import END, FIRST, MIDDLE
from .forecast import Forecast
from .groups import Actor
from .libraries import library_named
from .loaders import Measured, hot_lines
from .tally import Tally
from .units import duration, size

#: A smaller gain is within what a second run would differ by.
_LEAST_GAIN = 1.15
_LEAST_BATCHES = 3
#: A loader that takes less of the job than this, as validation may, gets no advice.
_LEAST_PART_OF_JOB = 0.05
#: An outlier's time has this many more bits than the median's, so it is 8 to 32 times as long.
_OUTLIER_BITS = 4
_MORE_PREFETCH = 4


def findings_for(tally: Tally, measured: list[Measured]) -> list[model.Finding]:
    """Memory comes first, since it ends the job. Ranks that share a cause share its finding."""
    longest = max((each.loader.seconds for each in measured), default=0.0)
    rules = [
        _Rules(tally, each)
        for each in measured
        if each.loader.seconds >= _LEAST_PART_OF_JOB * longest
    ]
    found: dict[tuple[str, str], model.Finding] = {}
    for finding in itertools.chain(*(it.memory() for it in rules), *(it.speed() for it in rules)):
        found.setdefault((finding.cause, finding.loader), finding)
    return list(found.values())


def where(line: model.HotLine) -> str:
    place = f"{os.path.basename(line.frame.path)}:{line.frame.line}"
    return f"{place} in {line.callee}" if line.callee else place


class _Rules:
    def __init__(self, tally: Tally, measured: Measured) -> None:
        self._tally, self._measured, self._loader = tally, measured, measured.loader
        threads = (*measured.work.workers, *measured.consumers)
        self._processes = {(each.process.host, each.process.name) for each in threads}
        host = next((each.process.host for each in threads), None)
        self._host = tally.hosts[host or next(iter(tally.hosts))]
        self._forecast = Forecast(measured, self._host)
        self._work = self._forecast.work

    def memory(self) -> Iterator[model.Finding]:
        growing = [each for each in self._loader.workers if each.memory.growth]
        if not growing or not self._forecast.workers:
            return
        worker = max(growing, key=lambda each: each.memory.bytes_per_second)
        rate = f"{size(60 * worker.memory.bytes_per_second)} a minute"
        # With threads for workers, the memory may as well be the consumer's results.
        if any(worker.pid == each.process.pid for each in self._measured.consumers):
            return
        if worker.memory.growth == "leak":
            yield self._finding(
                "leak",
                f"{worker.name} leaks memory: it grows by {rate}.",
                "Look for a cache or a list that keeps each sample.",
            )
        else:
            yield self._finding(
                "copies",
                f"{worker.name} copies {rate} of its parent's memory, by touching Python objects.",
                "Keep the dataset's lists in NumPy or Arrow arrays, with no reference counts.",
            )

    def speed(self) -> Iterator[model.Finding]:
        """Causes come before remedies that would only hide them."""
        if (hog := self._gil_hog()) is not None:
            yield hog
            return  # It distorts every other figure.
        startup = self._startup()
        is_mostly_startup = self._saved_by_persisting() >= self._loader.wait_seconds / 2
        if startup and is_mostly_startup:
            yield startup
        is_measured = self._loader.batches >= _LEAST_BATCHES or not self._loader.epochs
        if self._measured.is_limit and is_measured and self._work.total:
            cause = self._threads() or self._transfer() or self._outliers() or self._slow_step()
            yield from filter(None, [cause])
            if cause is None or cause.cause not in ("threads", "transfer", "storage"):
                yield from filter(None, [self._prefetch() or self._workers()])
        if startup and not is_mostly_startup:
            yield startup

    def _finding(
        self,
        cause: model.Cause,
        evidence: str,
        advice: str,
        gain: float | None = None,
        **settings: int | bool,
    ) -> model.Finding:
        loader = self._loader
        return model.Finding(cause, loader.name, loader.rank, evidence, advice, gain, settings)

    def _gil_hog(self) -> model.Finding | None:
        measured = self._measured
        helpers = [
            each
            for each in self._tally.actors.values()
            if (each.process.host, each.process.name) in self._processes
            if each not in measured.consumers and each not in measured.work.workers
            if each.holding.split.total > 0.25 * self._loader.seconds > 0
            if not each.name.endswith("QueueFeederThread")
        ]
        if not helpers:
            return None
        hog = max(helpers, key=lambda each: each.holding.split.total)
        consumers = [each for each in measured.consumers if _share_a_process(each, hog)]
        if consumers:
            victim, split = "The consumer", consumers[0].sampled.split
            share = min(
                split.gil / self._loader.seconds, split.gil / max(split.total / 4, 1e-9), 0.99
            )
            gain = 1 / (1 - share)
        elif measured.is_limit and self._work.total:
            victim, share = "A sample", self._work.gil / self._work.total
            gain = self._forecast.without(self._work.gil)
        else:
            return None
        if share < 0.15:
            return None
        return self._finding(
            "gil",
            f"{victim} waits for the GIL {share:.0%} of its time. "
            f"{hog.name} holds it, at {where(hot_lines(hog.holding)[0])}.",
            "Move that thread's work to a process, or have it sleep.",
            gain,
        )

    def _saved_by_persisting(self) -> float:
        """The first epoch starts its workers anyway, and each epoch's first batch must be made."""
        loader, group = self._loader, self._measured.consumer
        if loader.epochs < 2:
            return 0.0
        batch = group.batches[MIDDLE] if group.batches[MIDDLE].calls else group.batches[FIRST]
        once = group.first_epoch_start + group.waits[END].mean
        later = loader.startup_seconds + loader.first_batch_seconds - once
        return max(later - (loader.epochs - 1) * batch.mean, 0.0)

    def _startup(self) -> model.Finding | None:
        loader, saved = self._loader, self._saved_by_persisting()
        if loader.settings.get("persistent_workers") is not False or not self._forecast.workers:
            return None
        if saved < 0.2 * loader.seconds:
            return None
        # The gain is that of each epoch but the first, since a profile sees few of a job's epochs.
        each = saved / (loader.epochs - 1)
        share = min(each * loader.epochs / loader.seconds, 0.99)
        return self._finding(
            "startup",
            f"Starting and ending workers takes {duration(each)} in each epoch, {share:.0%} of the "
            "time.",
            "Pass persistent_workers=True.",
            1 / (1 - share),
            persistent_workers=True,
        )

    def _lacks_cores(self) -> bool:
        return self._work.no_core > 0.3 * self._work.total

    def _threads(self) -> model.Finding | None:
        group, cores = self._measured.work, self._host.cores
        if self._work.gil > 0.4 * self._work.total and self._forecast.workers > 1:
            return self._finding(
                "gil",
                f"The workers wait for the GIL {self._work.gil / self._work.total:.0%} of their "
                "time, as they are threads of one process.",
                "Use processes for workers.",
            )
        is_own_doing = self._host.busy_cores > 0.7 * cores
        if not (self._lacks_cores() and is_own_doing and group.native_cpu > 0.3 * group.cpu):
            return None
        return self._finding(
            "threads",
            f"There are too many threads for {cores:g} cores: native ones use "
            f"{group.native_cpu / group.cpu:.0%} of the workers' CPU time, and a sample has no "
            f"core for {self._work.no_core / self._work.total:.0%} of its own.",
            "Give each worker one, as by OMP_NUM_THREADS=1 or cv2.setNumThreads(0).",
        )

    def _transfer(self) -> model.Finding | None:
        loader, group = self._loader, self._measured.consumer
        top = loader.steps[0]
        waited = loader.wait_seconds + loader.first_batch_seconds
        if top.kind != "send" and group.receiving < 0.6 * waited:
            return None
        send = next(each for each in loader.steps if each.kind == "send")
        each = f"{duration(send.seconds / loader.batches)} a batch, " if loader.batches else ""
        evidence = f"Sending between processes takes {each}{send.share:.0%} of the loader's time."
        if group.fetching_handles > 0.5 * send.seconds:
            advice = "Each tensor costs a round trip, so send fewer: larger batches, stacked."
        else:
            advice = (
                "Send fewer bytes, such as uint8 that is converted later, and send tensors, which "
                "go through shared memory."
            )
        gain = self._forecast.without_transfer()
        return self._finding("transfer", evidence, advice, gain if gain >= _LEAST_GAIN else None)

    def _outliers(self) -> model.Finding | None:
        times = sorted(self._measured.work.sample_times().items())
        count = sum(each.calls for _, each in times)
        seconds = sum(each.seconds for _, each in times)
        counts = itertools.accumulate(each.calls for _, each in times)
        median = next(
            (it[0] for it, up_to in zip(times, counts, strict=True) if up_to >= count / 2), 0
        )
        # Waiting for a core makes outliers too, of some milliseconds.
        least = 16 if self._work.no_core > 0.15 * self._work.total else 11
        slow = [each for bits, each in times if bits >= max(median + _OUTLIER_BITS, least)]
        slow_count, slow_seconds = sum(it.calls for it in slow), sum(it.seconds for it in slow)
        if not slow or slow_count > 0.1 * count or slow_seconds < 0.3 * seconds:
            return None
        usual = (seconds - slow_seconds) / (count - slow_count)
        worst = self._loader.slowest_samples[0]
        example = f"sample {worst.sample}" + (f", {worst.source}" if worst.source else "")
        saved = min(slow_seconds - slow_count * usual, 0.99 * self._work.total)
        return self._finding(
            "outliers",
            f"A few slow samples, {slow_count / count:.1%} of all, take "
            f"{slow_seconds / seconds:.0%} of the time: {duration(slow_seconds / slow_count)} "
            f"each, against {duration(usual)}. The slowest is {example}.",
            "Shrink them ahead of time, or leave them out.",
            self._forecast.without_bursts(saved),
        )

    def _slow_step(self) -> model.Finding | None:
        step = self._loader.steps[0]
        if step.share < 0.2 or step.kind in ("send", "pin"):
            return None
        at = f", at {where(step.hottest)}" if step.hottest else ""
        takes = f"{step.name} takes {step.share:.0%} of the loader's time{at}."
        gain = self._forecast.without(step.seconds)
        # Workers that are mostly idle are not what the consumer waits for.
        if gain < _LEAST_GAIN or self._forecast.busy_share < (self._loader.wait_share or 0) / 2:
            return None
        if step.kind == "collate":
            advice = "Make it cheaper, as by whole-array operations or smaller samples."
            return self._finding("collate", takes, advice, gain)
        asleep = step.split.io / step.split.total
        is_waiting = asleep > 0.3 and step.split.io > step.split.cpu
        if step.kind == "transform" or not is_waiting:
            advice = "Make it cheaper, do it once ahead of time, or move it to the GPU."
            if is_waiting:
                advice = "It mostly sleeps. Take the waiting out of it, or do it ahead of time."
            return self._finding("transform", takes, advice, gain)

        evidence = f"{takes} It waits for storage or other I/O {asleep:.0%} of that."
        if (more := self._workers()) is None:
            return self._finding(
                "storage", evidence, "Cache the data, or use faster storage.", gain
            )
        advice = f"{more.advice} That holds if the storage keeps up."
        return self._finding("storage", evidence, advice, more.gain, **more.settings)

    def _prefetch(self) -> model.Finding | None:
        now = self._loader.settings.get("prefetch_factor")
        if not now or self._forecast.busy_share > 0.85:
            return None
        factor = _MORE_PREFETCH * now
        if (gain := self._forecast.with_prefetch(factor)) < _LEAST_GAIN:
            return None
        return self._finding(
            "prefetch",
            f"Batches are uneven, so the workers are idle {1 - self._forecast.busy_share:.0%} of "
            "the time while the consumer waits.",
            f"Pass prefetch_factor={factor}.",
            gain,
            prefetch_factor=factor,
        )

    def _workers(self) -> model.Finding | None:
        now, cores = self._forecast.workers, self._host.cores
        is_torch = "num_workers" in self._loader.settings
        if self._lacks_cores():
            is_own_doing = self._host.busy_cores > 0.8 * cores
            enough = max(
                round(cores * (self._work.total - self._work.no_core) / max(self._work.cpu, 1e-9)),
                1,
            )
            if not is_own_doing or now < 2 * enough:
                return None
            return self._finding(
                "workers",
                f"{now} workers share {cores:g} cores, and have none for "
                f"{self._work.no_core / self._work.total:.0%} of their time.",
                f"{enough} would do as much, with less memory.",
                1.0,
                **({"num_workers": enough} if is_torch else {}),
            )
        count, gain = self._forecast.more_workers()
        if gain < _LEAST_GAIN or self._forecast.busy_share < 0.7 * (self._loader.wait_share or 0):
            return None
        evidence = "The workers are always busy" if now else "The consumer makes its own batches"
        if not (advice := library_named(self._loader.library).more_workers.format(count)):
            return None
        if self._measured.work.sample_kind() == "item":
            advice += " Each needs its own share of the stream."
        return self._finding(
            "workers",
            f"{evidence}, and the job uses {self._host.busy_cores:.1f} of {cores:g} cores.",
            advice,
            gain,
            **({"num_workers": count} if is_torch else {}),
        )


def _share_a_process(one: Actor, other: Actor) -> bool:
    return one.process is other.process
