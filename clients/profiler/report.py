"""From a tally to a report, or to the live view."""

from __future__ import annotations

import statistics
from collections import defaultdict

from . import advice, model, timeline
from .libraries import TF_DATA
from .loaders import Measured, hot_lines, measure_all
from .tally import Tally

_MOST_THREADS = 64
_MOST_LINES = 5
#: By how much a rank's wait share must pass the others' median.
_STRAGGLING = 0.1


def report_of(tally: Tally) -> model.Report:
    measured = measure_all(tally)
    stragglers = _stragglers(measured)
    for each in measured:
        each.loader.verdict = _verdict(each)
    for finding, loader in stragglers:
        loader.verdict += f" {finding.evidence}"
    return model.Report(
        seconds=tally.seconds,
        loaders=[each.loader for each in measured],
        findings=[*advice.findings_for(tally, measured), *(finding for finding, _ in stragglers)],
        threads=_threads_of(tally),
        notes=_notes(tally, measured),
        timeline=timeline.timeline_of(tally),
        stacks=timeline.stacks_of(tally),
    )


def _verdict(measured: Measured) -> str:
    """It speaks of the host alone: a device may have had queued work all through a wait."""
    loader = measured.loader
    if loader.wait_share is None:
        if loader.epochs:
            return "No epoch got past its first batch."
        return "No consumer was seen waiting for these."
    consumer = "The thread that reads ahead" if measured.reads_ahead else "The consumer"
    waited = f"{consumer} waited for data {loader.wait_share:.0%} of the time"
    return f"{waited}, so the loader is not the limit." if measured.keeps_up else f"{waited}."


def _stragglers(measured: list[Measured]) -> list[tuple[model.Finding, model.Loader]]:
    by_name: defaultdict[str, list[model.Loader]] = defaultdict(list)
    for loader in (each.loader for each in measured):
        if loader.rank is not None and loader.wait_share is not None:
            by_name[loader.name].append(loader)
    found = []
    for loaders in by_name.values():
        worst = max(loaders, key=lambda each: each.wait_share or 0)
        others = [each.wait_share or 0 for each in loaders if each.rank != worst.rank]
        if others and (worst.wait_share or 0) >= (usual := statistics.median(others)) + _STRAGGLING:
            evidence = f"Rank {worst.rank} straggles: the other ranks wait {usual:.0%}."
            remedy = "Compare its shard, storage and cores with theirs."
            found.append(
                (model.Finding("straggler", worst.name, worst.rank, evidence, remedy), worst)
            )
    return found


def _threads_of(tally: Tally) -> list[model.Thread]:
    """The busiest first, and then those that slept for longest."""
    actors = sorted(
        (each for each in tally.actors.values() if each.sampled.lines),
        key=lambda each: (each.sampled.split.io - each.sampled.split.total, -each.sampled.split.io),
    )
    return [
        model.Thread(
            each.name,
            each.process.host,
            each.process.pid,
            each.sampled.split,
            hot_lines(each.sampled)[:_MOST_LINES],
        )
        for each in actors[:_MOST_THREADS]
    ]


def _notes(tally: Tally, measured: list[Measured]) -> list[str]:
    notes = []
    if not measured:
        notes.append("No loader that dapdbg knows ran, so this is a plain profile of the threads.")
    if not tally.stacks:
        notes.append("No stack was sampled. The job may have been too short, or not in Python.")
    if any(it.loader.library == TF_DATA.name or it.reads_ahead for it in measured):
        notes.append(
            "Of tf.data, only Python callbacks are seen. Its own ops, traced map functions and "
            "waits inside a tf.function, as under Keras's fit, run in the graph unseen."
        )
    for each in measured:
        starved = sum(step.split.no_core for step in each.loader.steps)
        is_starved = each.is_limit and starved > 0.3 * sum(it.seconds for it in each.loader.steps)
        if is_starved and all(it.busy_cores < 0.7 * it.cores for it in tally.hosts.values()):
            notes.append("Workers often had no core, because other programs were using the cores.")
            break
    if tally.lost_calls:
        notes.append(f"{tally.lost_calls:,} calls came too fast to be counted.")
    return notes


def live_of(tally: Tally) -> model.Live:
    loaders = [
        model.LiveLoader(
            each.loader.name,
            each.loader.rank,
            _batches_per_second(each, tally),
            each.loader.total_wait_share,
            _live_workers(each),
        )
        for each in measure_all(tally)
    ]
    return model.Live(tally.seconds, loaders, _threads_of(tally))


def _batches_per_second(measured: Measured, tally: Tally) -> float:
    loader = measured.loader
    if loader.batches:
        return loader.batches / max(each.sampled.split.total for each in measured.consumers or ())
    return sum(each.batches for each in loader.workers) / (tally.seconds or 1)


def _live_workers(measured: Measured) -> list[model.LiveWorker]:
    workers = []
    hottest = {step.name: step.hottest for step in measured.loader.steps}
    for actor, sums in measured.work.workers.items():
        process = sums.process
        calls = [call for _, call in process.open if call.span.thread == sums.thread]
        call = next((it for it in reversed(calls) if it.kind not in ("wait", "start")), None)
        step = max(sums.steps, key=sums.steps.__getitem__, default=None)
        workers.append(
            model.LiveWorker(
                actor.name,
                process.host,
                process.pid,
                sums.thread,
                timeline.name_of(call) if call else "",
                call.span.seconds if call else 0.0,
                step.name if step else "",
                hottest.get(step.name) if step else None,
                sums.split,
                process.memory.summary(),
            )
        )
    return sorted(workers, key=lambda worker: (len(worker.name), worker.name))
