"""How fast a loop would run after a change to its loader.

A batch comes once in a period. That is at least the consumer's own time, at least the workers' time
for a batch over their number, and at least the job's CPU time for a batch over the cores.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .chunks import END, MIDDLE
from .loaders import Measured
from .model import Split
from .tally import Host

_MOST_WORKERS = 256
#: Past this, a change is better made in steps, and measured again.
_MOST_TIMES_AS_MANY = 4


class Forecast:
    """Times are in units of today's period, so each gain is one over a new period."""

    def __init__(self, measured: Measured, host: Host) -> None:
        self._measured, self._host = measured, host
        loader, group = measured.loader, measured.consumer
        self._wait = loader.wait_share or 0.0
        self._steady = loader.wait_seconds + group.between
        #: Of making batches, which is without sending and pinning them.
        self._making = [it for it in loader.steps if it.kind not in ("send", "pin")]
        self.work = Split(
            *(sum(getattr(it.split, part) for it in self._making) for part in vars(Split()))
        )
        #: 0 where the consumer makes its own batches.
        self.workers = len(measured.work.workers.keys() - measured.consumers)
        if isinstance(count := loader.settings.get("num_workers"), int):
            self.workers = count
        self._receiving = min(group.receiving / loader.seconds, self._wait) if loader.seconds else 0
        #: What no change to the workers shortens.
        self._consumer = max(1 - self._wait + self._receiving, 0.01)
        #: The workers' time for one batch.
        self._batch = self.work.total / max(loader.seconds, 1e-9)
        if (made := measured.work.batches[MIDDLE]).calls and group.waits[MIDDLE].calls:
            self._batch = made.mean * group.waits[MIDDLE].calls / self._steady

    @property
    def busy_share(self) -> float:
        return self._batch / max(self.workers, 1)

    def without(self, seconds: float) -> float:
        """If that much of the workers' time were saved, the same in each batch."""
        left = max(1 - seconds / self.work.total, 0.0)
        if not self.workers:
            return 1 / (self._consumer + self._wait * left)
        return 1 / max(self._consumer, left)

    def without_bursts(self, seconds: float) -> float:
        """If it were saved in a few batches, so that the workers no longer wait on each other."""
        if not self.workers:
            return self.without(seconds)
        return 1 / max(self._consumer, min(self.busy_share, 1) * (1 - seconds / self.work.total))

    def without_transfer(self) -> float:
        return 1 / max(self._consumer - self._receiving, min(self.busy_share, 1), 0.01)

    def more_workers(self) -> tuple[int, float]:
        """The fewest that reach the next limit, and the gain with them."""
        now = max(self.workers, 1)
        cpu_share = self.work.cpu / self.work.total
        # The consumer may compute all the time. Ranks on one host share its cores.
        used = max(self._host.busy_cores, self._batch * cpu_share)
        floor = max(self._consumer, used / self._host.cores)
        each = now if self.workers else self._wait
        most = min(_MOST_TIMES_AS_MANY * now, _MOST_WORKERS)
        count = min(max(math.ceil(each / floor - 0.1), self.workers + 1), most)
        return count, 1 / max(floor, each / count)

    def with_prefetch(self, factor: int) -> float:
        """By replaying the latest batches with a longer queue."""
        now = self._measured.loader.settings.get("prefetch_factor")
        group = self._measured.consumer
        made = sorted(group.made, key=lambda call: (call.span.epoch, call.span.batch or 0))
        times = [call.span.seconds for call in made if call.span.part != END]
        if not (now and self.workers and group.waits[MIDDLE].calls and len(times) > 8 * factor):
            return 1.0
        step = self._consumer * self._steady / group.waits[MIDDLE].calls
        before, after = (_replay(times, step, self.workers, each) for each in (now, factor))
        return before / after


def _replay(times: Sequence[float], step: float, workers: int, prefetch: int) -> float:
    """How long a DataLoader takes. It deals batches out in turn, one for each that it hands on."""
    free_at = [0.0] * workers
    taken_at: list[float] = []
    now = 0.0
    for number, seconds in enumerate(times):
        ahead = number - workers * prefetch
        worker = number % workers
        free_at[worker] = max(free_at[worker], taken_at[ahead] if ahead >= 0 else 0) + seconds
        taken_at.append(max(now, free_at[worker]))
        now = taken_at[-1] + step
    return now
