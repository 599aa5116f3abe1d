"""The Pipeline scope, and the console's `pipeline`."""

from __future__ import annotations

from dapdbg._inspector import nodes, replay, stops
from dapdbg._pipeline import positions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Pipeline:
    """Where a thread is in its pipeline, and what can be done about its batch."""

    def __init__(self, thread: int) -> None:
        self._thread = thread
        self._position = stops.position_of(thread)

    def _applies(self) -> bool:
        """False for a thread that is in no pipeline and no distributed job."""
        return self._position.stage is not None or self._position.rank is not None

    def __getattr__(self, name: str) -> Any:
        if name not in positions.Position.FIELDS:
            raise AttributeError(f"pipeline has no `{name}`, only {', '.join(dir(self))}")
        return getattr(self._position, name)

    def __dir__(self) -> list[str]:
        return [*positions.Position.FIELDS, "fetch_again", "leave_out"]

    def __repr__(self) -> str:
        known = self._position.known()
        return f"Pipeline({', '.join(f'{name}={known[name]!r:.80}' for name in known)})"

    def fetch_again(self) -> str:
        """On continue, fetches the whole batch again."""
        replay.on_continue(self._thread, lambda batch: batch.fetch_again())
        return "The batch is fetched again when you continue."

    def leave_out(self, sample: Any = None) -> str:
        """On continue, makes the batch without one sample: by default, the one in hand."""
        if sample is None:
            sample = self.item if self.sample is None else self.sample
        replay.on_continue(self._thread, lambda batch: batch.leave_out(sample))
        return f"Sample {sample} is left out of this batch when you continue."


def scope(view: Pipeline) -> nodes.Node:
    return nodes.Group(
        [
            nodes.Row(name, value, f"__pipeline__.{name}", read_only=True)
            for name, value in view._position.known().items()
        ]
    )
