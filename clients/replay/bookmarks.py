"""A recording's bookmarks: the random state that some work began with. See docs/recordings.md."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .recording import Recording


@dataclass(frozen=True)
class Bookmark:
    #: Its role, whose it is, and the batches or calls since its state was saved.
    facts: dict[str, Any]
    #: Each has a path, a kind, and a state that is empty if its numbers could not be read.
    generators: list[dict[str, str]]

    def has(self, **facts: object) -> bool:
        return all(self.facts.get(name) == value for name, value in facts.items())

    def numbers(self) -> list[int]:
        """Those of its batches."""
        work = enumerate(self.facts["work"], self.facts["count"])
        return [each.get("batch", count) for count, each in work]

    def inputs_before(self, place: int) -> list[Any]:
        return [each["input"] for each in self.facts["work"][:place]]


def read(recording: Recording) -> list[Bookmark]:
    """The latest of each process first. Raises KeyError or TypeError."""
    states = recording.blob("replay/states")

    def with_state(generator: dict[str, Any]) -> dict[str, str]:
        state = states[generator["offset"] : generator["offset"] + generator["size"]]
        return {"path": generator["path"], "kind": generator["kind"], "state": state.hex()}

    return [
        Bookmark(each, [with_state(it) for it in each["generators"]])
        for each in recording.replay.get("bookmarks", [])
    ]
