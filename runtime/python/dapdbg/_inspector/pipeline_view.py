"""The Pipeline scope, and the console's `pipeline`."""

from __future__ import annotations

from dapdbg._inspector import nodes, stops
from dapdbg._pipeline import positions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Pipeline:
    """Where a thread is in its pipeline, and what can be done about its batch."""

    def __init__(self, thread: int, position: positions.Position) -> None:
        self._thread = thread
        self._position = position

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
        from dapdbg._inspector import replay

        replay.on_continue(self._thread, lambda batch: batch.fetch_again())
        return "The batch is fetched again when you continue."

    def leave_out(self, sample: Any = None) -> str:
        """On continue, makes the batch without one sample: by default, the one in hand."""
        from dapdbg._inspector import replay

        if sample is None:
            sample = self.item if self.sample is None else self.sample
        replay.on_continue(self._thread, lambda batch: batch.leave_out(sample))
        return f"Sample {sample} is left out of this batch when you continue."


def of(thread: int) -> Pipeline | None:
    """None for a thread that is in no pipeline and no distributed job."""
    position = stops.position_of(thread)
    return None if position.stage is None and position.rank is None else Pipeline(thread, position)


def scope(view: Pipeline) -> nodes.Node:
    return nodes.Group(
        [
            nodes.Row(name, value, f"__pipeline__.{name}", read_only=True)
            for name, value in view._position.known().items()
        ]
    )
