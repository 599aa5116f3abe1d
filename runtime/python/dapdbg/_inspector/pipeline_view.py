"""The Pipeline scope, and the console's `pipeline`."""

from __future__ import annotations

import os
from _operator import getitem

from dapdbg._base.errors import QueryError
from dapdbg._inspector import nodes, replay, stops
from dapdbg._pipeline import history, positions
from dapdbg._pipeline.datasets import Level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ACTIONS = ("fetch", "fetch_again", "history", "leave_out", "skip", "skip_failures")


class Pipeline:
    """Where a thread is in its pipeline, and what can be done about its batch."""

    def __init__(self, thread: int) -> None:
        self._thread = thread
        self._position = stops.position_of(thread)

    def _applies(self) -> bool:
        """False for a thread that is in no pipeline and no distributed job."""
        position = self._position
        return any(each is not None for each in (position.stage, position.rank, position.contents))

    def __getattr__(self, name: str) -> Any:
        if name not in positions.Position.FIELDS:
            raise AttributeError(f"pipeline has no `{name}`, only {', '.join(dir(self))}")
        return getattr(self._position, name)

    def __dir__(self) -> list[str]:
        return [*positions.Position.FIELDS, *_ACTIONS]

    def __repr__(self) -> str:
        known = self._position.known()
        return f"Pipeline({', '.join(f'{name}={known[name]!r:.80}' for name in known)})"

    def fetch_again(self) -> str:
        """On continue, fetches the whole batch again."""
        replay.on_continue(self._thread, lambda batch: batch.fetch_again())
        return "The batch is fetched again when you continue."

    def leave_out(self, sample: Any = None, *, sampler_index: Any = None) -> str:
        """On continue, makes the batch without one sample: by default, the one in hand."""
        sample, name = self._choose(sample, sampler_index)
        replay.on_continue(self._thread, lambda batch: batch.leave_out(sample))
        return f"Sample {name} is left out of this batch when you continue."

    def skip(self, sample: Any = None, *, sampler_index: Any = None) -> str:
        """Leaves a sample out for the rest of the job: by default, the one in hand."""
        sample, name = self._choose(sample, sampler_index)
        replay.on_continue(self._thread, lambda batch: batch.skip(sample))
        return f"Sample {name} is skipped from now on, in every worker."

    def skip_failures(self, file: str | os.PathLike[str] = "skipped.jsonl") -> str:
        """From now on, logs each sample that fails to a file, and goes on without it."""
        from dapdbg._pipeline import skipping

        skipping.skip_failures(os.fspath(file))
        return f"Samples that fail are skipped from now on, and logged to {os.path.abspath(file)}."

    def fetch(self, sample: Any = None, *, sampler_index: Any = None) -> str:
        """Makes a sample of the batch in hand, or of a recent one, again, and stops in it."""
        from dapdbg._inspector import detour

        sample, name = self._choose(sample, sampler_index)
        for batch in filter(None, [self._position.contents, *reversed(history.recent())]):
            try:
                level = batch.level_of(sample)
            except ValueError as error:
                raise QueryError(str(error)) from None
            if level is not None and level.dataset is None:
                raise QueryError("that batch's dataset has been freed")
            if level is not None:
                call = (getitem, level.dataset, level.index)
                return detour.begin(self._thread, f"sample {name}", *call, level=level)
        if not self.samples:
            raise QueryError("no batch with indices is in hand. A stream cannot go back to an item")
        raise QueryError(f"Say which sample, as in `fetch({self.samples[0]!r})`: {self.samples}")

    def history(self, count: int = 8) -> list[dict[str, Any]]:
        """The last batches that loaders have handed to this process, the latest last."""
        found = []
        for batch in history.recent()[-count:] if count > 0 else ():
            position = positions.Position()
            position.contents = batch
            batch.describe(position)
            found.append(position.known())
        return found

    def _choose(self, sample: Any, sampler_index: Any) -> tuple[Any, Any]:
        """The sample as `Batch` takes it, and as the user calls it. By default, the one in hand."""
        if sampler_index is not None:
            return Level(None, sampler_index), f"{sampler_index} of the sampler"
        if sample is not None:
            return sample, sample
        name = self.item if self.sample is None else self.sample
        return name if self.sampler_index is None else Level(None, self.sampler_index), name


def scope(view: Pipeline) -> nodes.Node:
    return nodes.Group(
        [
            nodes.Row(name, value, f"__pipeline__.{name}", read_only=True)
            for name, value in view._position.known().items()
        ]
    )
