"""The `duplicateData` filter: random numbers, or a stream, that two parts of a job have in common.

A process cannot know that alone. It offers a stop with a digest of what it has, and the adapter
shows the stop only if another has offered the same (adapter/core/repeats.hpp).
"""

from __future__ import annotations

import _thread
import hashlib
import os
import sys
from collections.abc import Mapping
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from dapdbg import _runtime
from dapdbg._base import members
from dapdbg._base.errors import summarize
from dapdbg._pipeline import failures, generators, names, outline
from dapdbg._pipeline.positions import Position

if TYPE_CHECKING:
    from dapdbg._base.frames import Site

FILTER = "duplicateData"

#: How many batches of an epoch are watched, in each worker.
_MOST_BATCHES = 100
#: How often a generator is seen to get a new seed, before it is taken to get one for each sample.
_MOST_SEEDS = 3
#: How many items must be the same, so that chance is ruled out, unless the stream ends first.
_ENOUGH_ITEMS = 32
_DEEPEST = 8

_SEEDING = (
    "Seed it from the rank, the worker and the epoch. In `worker_init_fn`, "
    "`torch.initial_seed()` differs for each worker and epoch, and for each rank that has a seed "
    "of its own."
)
_SHARDING = (
    "Have `__iter__` take only its share, by `torch.utils.data.get_worker_info()` and the rank."
)


class DuplicateData(Exception):
    """Never raised."""


class Finding(NamedTuple):
    """What is wrong if somebody else has the same `evidence`."""

    complaint: str
    advice: str
    evidence: object
    variables: dict[str, object]


class _Draws:
    """One generator, until it is known where in its sequence this epoch's draws began."""

    def __init__(self, generator: generators.Generator, *, is_for_stream: bool) -> None:
        self.generator = generator
        self.is_done = False
        # Workers rightly draw the same numbers to shuffle the files that they then share out. So
        # for a stream, the draws must go on into the next batch.
        self._batches_needed = 2 if is_for_stream else 1
        self._starts: list[object] = []
        self._seeds = 0
        self._before: object = None

    def begin_batch(self) -> None:
        self._before = self.generator.state()

    def end_batch(self, epoch: int | None) -> object:
        """The evidence, once there is some."""
        before, after = self._before, self.generator.state()
        if digest(before) == digest(after):
            self._starts.clear()
            return None
        if self.generator.follows(before, after):
            self._starts.append(before)
            self.is_done = len(self._starts) == self._batches_needed
            return self._starts[0] if self.is_done else None
        # It was seeded again, or drawn from too often to follow. A seed that is made from the
        # index is meant to be the same in each epoch.
        self._starts.clear()
        self._seeds += 1
        self.is_done = self._seeds == _MOST_SEEDS
        return (before, after, epoch) if self._seeds >= self._batches_needed else None


class _Stream:
    """The first batches that one worker takes from an iterable dataset."""

    def __init__(self) -> None:
        self._digests: list[bytes] = []
        self._items = 0

    def add(self, batch: object, size: int) -> bool:
        """Whether that is enough."""
        self._digests.append(digest(batch))
        self._items += size
        return self._items >= _ENOUGH_ITEMS and self.evidence() is not None

    def evidence(self) -> object:
        """Batches that are all alike, such as zeros, look the same however they are shared out."""
        return self._digests if len(set(self._digests)) > 1 else None


class Watch:
    """One epoch of one worker, or of a loader that has none.

    `scope` is what else two of them must have in common to be compared, and `reading` tells one
    reading of a stream from the next. It is None for a dataset that has indices.
    """

    def __init__(self, position: Position, scope: object, reading: object) -> None:
        self._loader, self._epoch = position.loader or "a loader", position.epoch
        sites = position.origin[1] if position.origin else ()
        # Not the paths, which may differ from host to host.
        self._scope = scope, [(name, line) for name, _, line in sites]
        self._reading = reading
        self._stream = None if reading is None else _Stream()
        self._draws: dict[int, _Draws] = {}
        self._batches = 0

    def begin_batch(self, roots: list[object]) -> None:
        self._batches += 1
        if self._batches <= 2:  # The first batch may have made one.
            for each in generators.find(roots):
                draws = _Draws(each, is_for_stream=self._reading is not None)
                self._draws.setdefault(id(each.source), draws)
        for draws in self._watched():
            draws.begin_batch()

    def end_batch(self, dataset: object, batch: object, size: int) -> list[Finding]:
        found = []
        for draws in self._watched():
            if (evidence := draws.end_batch(self._epoch)) is not None:
                generator = draws.generator
                complaint = f"{generator.name} gives the same random numbers twice"
                variables = {"generator": generator.source, "dataset": dataset, "batch": batch}
                found.append(Finding(complaint, _SEEDING, evidence, variables))
        if self._stream is not None:
            try:
                if self._stream.add(batch, size) or self._batches >= _MOST_BATCHES:
                    found += self.end_stream(dataset)
            except TypeError as error:
                self._stream = None
                text = f"dapdbg cannot compare the streams of {self._loader}: {error}\n"
                _runtime.output("console", text, text)
        return found

    def end_stream(self, dataset: object) -> list[Finding]:
        stream, self._stream = self._stream, None
        if stream is None or (evidence := stream.evidence()) is None:
            return []
        complaint = f"the stream {type(dataset).__name__} gives the same items twice"
        evidence = evidence, self._reading, self._epoch
        return [Finding(complaint, _SHARDING, evidence, {"dataset": dataset})]

    def offer(self, finding: Finding, site: Site, caller: FrameType | None) -> None:
        """Stops if the adapter has heard the same from somebody else. `site` is shown on top."""
        exception = DuplicateData(f"{finding.complaint}, in {self._loader}")
        holder = f"{names.process_name('the main process')} in epoch {self._epoch}"
        identity = digest((str(exception), self._scope, finding.evidence)).hex()
        thread = _thread.get_native_id()
        calls = [(site, finding.variables)]
        failures.incidents[thread] = failures.Incident(exception, finding.advice, calls=calls)
        try:
            text = f"{summarize(exception)}\n{holder}"
            _runtime.stop_on_exception(
                FILTER, exception, caller, text, finding.advice, identity, "", True, ""
            )
        finally:
            failures.incidents.pop(thread, None)

    def _watched(self) -> list[_Draws]:
        is_over = self._batches > _MOST_BATCHES
        return [] if is_over else [each for each in self._draws.values() if not each.is_done]


def digest(value: object) -> bytes:
    """The same in any process. Raises TypeError for a value whose contents cannot be read."""
    result = hashlib.blake2b(digest_size=16)
    _feed(result, value, 0)
    return result.digest()


def _feed(result: Any, value: Any, depth: int) -> None:
    kind = type(value)
    result.update(f"\0{kind.__name__}".encode())
    if value is None or isinstance(value, int | float | complex | str | os.PathLike):
        result.update(ascii(value).encode())
    elif isinstance(value, bytes | bytearray):
        result.update(value)
    elif depth == _DEEPEST:
        raise TypeError("a batch is nested too deeply")
    else:
        for part in _parts(value):
            _feed(result, part, depth + 1)


def _parts(value: Any) -> Any:
    package = outline.array_package(value)
    if package == "torch":
        torch = sys.modules["torch"]
        if value.device.type == "cpu" and value.layout == torch.strided and not value.is_nested:
            octets = value.detach().contiguous().view(-1).view(torch.uint8)
            return [octets.numpy().tobytes() if "numpy" in sys.modules else bytes(octets.tolist())]
    elif package == "numpy":
        return [value.tolist() if value.dtype.hasobject else value.tobytes()]
    elif isinstance(value, Mapping):
        return [part for pair in value.items() for part in pair]
    elif isinstance(value, list | tuple):
        return value
    elif getattr(sys.modules.get("PIL.Image"), "Image", None) in type(value).__mro__:
        return [value.size, value.tobytes()]
    elif not package and (attributes := members.attributes_of(value)):
        return attributes.values()
    raise TypeError(f"a batch holds a {type(value).__name__}")
