"""Where in a data pipeline a thread is: which stage, of which worker, on which sample.

Almost nothing is recorded while the program runs. An integration registers a reader for each
of its library's functions that matters, and the answer is worked out from a thread's frames when
somebody asks. So it costs nothing until then, and any thread can ask about any other.
"""

from __future__ import annotations

import _thread
import sys

from dapdbg import _runtime
from dapdbg._base.frames import callers, is_from_signal_handler, site_of
from dapdbg._pipeline import history, names, provenance
from dapdbg._pipeline.datasets import Level
from dapdbg._state import generated, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from types import FrameType
    from typing import Any

    from dapdbg._base.frames import Site
    from dapdbg._pipeline.stage import Batch, Stage


class _Lazy:
    """A field that is worked out when it is first read, unless a reader has set it."""

    def __init__(self, work_out: Callable[[Position], Any]) -> None:
        self._work_out = work_out

    def __get__(self, position: Position, _kind: object) -> Any:
        try:
            value = self._work_out(position)
        except Exception as error:  # The program's data may be in any state.
            if is_from_signal_handler(error):
                raise
            value = None
        vars(position)[self._work_out.__name__] = value
        return value

    if TYPE_CHECKING:

        def __set__(self, position: Position, value: Any) -> None: ...


class Position:
    """What is known of one thread's work. Whatever does not apply is None."""

    #: What the Pipeline scope shows, and what `pipeline.NAME` gives in a condition.
    FIELDS = (
        *("stage", "task", "loader", "epoch", "rank", "worker", "seed", "batch", "samples"),
        *("sources", "sample", "sampler_index", "indices", "dataset", "item", "source"),
        "transform",
    )

    stage: str | None = None
    task: str | None = None
    loader: str | None = None
    epoch: int | None = None
    worker: int | str | None = None
    seed: int | None = None
    batch: int | None = None
    #: The index in hand, as `dataset` numbers it, which is the one under any wrappers.
    sample: Any = None
    dataset: object = None
    #: How many items this worker took from an iterable dataset before the one in hand.
    item: int | None = None

    #: A heading, and the user's calls that built the loader or the dataset, innermost first.
    origin: tuple[str, Sequence[Site]] | None = None
    #: Said once in a job, at the first stop that it applies to.
    remark: str | None = None
    #: The innermost call that can be made again.
    boundary: Stage | None = None
    contents: Batch | None = None
    #: The dataset that a DataLoader's boundary is asking for one sample.
    asked: object = None

    #: The dataset and index that the readers found, before any wrapper of the user's was followed.
    _entry: Level | None = None

    def __init__(self, stack: Sequence[FrameType] = ()) -> None:
        #: Innermost first.
        self._stack = stack

    def follow_wrappers(self) -> None:
        if self.dataset is not None and self.sample is not None:
            self._entry = Level(self.dataset, self.sample)
            innermost = provenance.follow(self._entry, self._stack)[-1]
            self.dataset, self.sample = innermost.dataset, innermost.index
            if self.contents is not None and innermost is not self._entry:
                self.contents.note_in_hand(self._entry, self.sample)

    @_Lazy
    def rank(self) -> int | None:
        return names.rank()

    @_Lazy
    def samples(self) -> list[Any] | None:
        return self.contents.samples() if self.contents else None

    @_Lazy
    def sources(self) -> list[str | None] | None:
        return self.contents.sources() if self.contents else None

    @_Lazy
    def sampler_index(self) -> Any:
        level = self.contents and self._entry and self.contents.sampler_level(self._entry)
        return level and level.index

    @_Lazy
    def indices(self) -> list[str] | None:
        """The index in each dataset, from the outermost. None for a dataset that wraps no other."""
        if self._entry is None:
            return None
        top = (self.contents and self.contents.sampler_level(self._entry)) or self._entry
        chain = provenance.follow(top, self._stack)
        return list(map(str, chain)) if len(chain) > 1 else None

    @_Lazy
    def source(self) -> str | None:
        if self._entry is None:
            return registry.sources.first(self, self._stack)  # type: ignore[no-any-return]
        return provenance.source_of(Level(self.dataset, self.sample), self._stack)

    @_Lazy
    def transform(self) -> str | None:
        if self.stage in (None, "wait", "backward", "task"):
            return None
        return provenance.transform_in(self._stack[: self.depth_of_stage()])

    def is_as_asked(self) -> bool:
        """Whether each of this stage's samples goes by the number that the journal has for it."""
        if self.asked is None or self.dataset is not self.asked:
            return False
        return self.item is not None or provenance.is_innermost(self.dataset)

    def depth_of_stage(self) -> int:
        read = (site_of(frame.f_code) in registry.readers for frame in self._stack)
        return next((depth for depth, is_read in enumerate(read) if is_read), len(self._stack))

    def provenance(self) -> str:
        """Such as `photos/dog/007.jpg · ImageFolder[27] · Compose[3] Normalize (via Subset[3])`."""
        if not (self.source or self.transform or self.indices):
            return ""
        level = str(Level(self.dataset, self.sample)) if self._entry else ""
        via = f" (via {' → '.join(self.indices[:-1])})" if self.indices else ""
        return names.SEPARATOR.join(filter(None, [self.source, level, self.transform])) + via

    def known(self) -> dict[str, Any]:
        return {name: value for name in self.FIELDS if (value := getattr(self, name)) is not None}

    def summary(self) -> str:
        """Such as `sample 23`, or else the most that is known."""
        for name in ("sample", "item", "task", "batch"):
            if (value := getattr(self, name)) is not None:
                return f"{name} {value!r:.80}" if name == "sample" else f"{name} {value}"
        return ""


def locate(frames: Sequence[FrameType]) -> Position:
    """The position of a stack, given innermost first, as by `_runtime.frames(native_id)`."""
    position = Position(frames[: own_depth(frames)])
    for _ in walk(frames, position):
        pass
    registry.attempt(position.follow_wrappers, registry.report_fault)
    return position


def locate_with_batch(thread: int, frames: Sequence[FrameType]) -> Position:
    """Also for a loader's consumer, which takes a search of its variables."""
    position = locate(frames)
    is_consumer = position.stage in (None, "backward") and position.contents is None
    if is_consumer and (batch := history.in_hand(thread, frames[: own_depth(frames)])):
        position.contents = batch
        batch.describe(position)
    return position


def walk(frames: Sequence[FrameType], position: Position) -> Iterator[FrameType]:
    """Runs the readers from the outermost frame inwards, and yields each frame before its own.

    A reader's frame may be another thread's, or finished.
    """
    for frame in reversed(frames[: own_depth(frames)]):
        site = site_of(frame.f_code)
        if site in registry.body_readers:
            _read(registry.body_readers, site, frame, position)
        yield frame
        if site in registry.readers:
            _read(registry.readers, site, frame, position)


def _read(readers: dict[Site, Any], site: Site, frame: FrameType, position: Position) -> None:
    try:
        readers[site](frame, position)
    except Exception:
        return  # The frame is between two tasks.


def own_depth(frames: Sequence[FrameType]) -> int:
    """How many frames are this process's own. A forked worker has its parent's below them."""
    for depth, frame in enumerate(frames):
        if frame.f_code.co_name == "_bootstrap" and frame.f_code.co_filename.endswith("process.py"):
            return depth + 1
    return len(frames)


class Here:
    """`pipeline` in a condition or a log message: the position of whichever thread reads it."""

    def __getattr__(self, name: str) -> Any:
        if name not in Position.FIELDS:
            raise AttributeError(f"pipeline has no `{name}`, only {', '.join(Position.FIELDS)}")
        if (value := _runtime.sample_field(name)) is not NotImplemented:
            return value
        if name == "rank":
            return names.rank()
        stack = callers(sys._getframe(1))
        if name in ("loader", "epoch", "batch", "samples", "sources"):
            position = locate_with_batch(_thread.get_native_id(), stack)
        else:
            position = locate(stack)
        if position.is_as_asked():
            inner = (frame.f_code for frame in stack[: position.depth_of_stage()])
            unread = (code for code in inner if site_of(code) not in registry.body_readers)
            _runtime.settle_sample_fields(position, (sys._getframe().f_code, *unread))
        return getattr(position, name)


def user_sites(frame: FrameType | None, most: int = 3) -> tuple[Site, ...]:
    """The innermost lines of the user's on a stack, for a `Position.origin`."""
    sites = []
    for each in callers(frame):
        name, path, line = each.f_code.co_name, each.f_code.co_filename, each.f_lineno
        if _runtime.owner_of(path) == "user":
            if (rewrite := generated.rewrites.get(path)) is not None:
                name, (path, line) = rewrite.original_name(name, line), rewrite.origin_of(line)
            sites.append((name, path, line))
            if len(sites) == most:
                break
    return tuple(sites)


def log_label() -> str:
    """What a logpoint's line begins with: the calling worker's name, if it is one."""
    parts = [names.process_name(""), names.thread_name(_thread.get_native_id())]
    name = names.SEPARATOR.join(filter(None, parts))
    if not name and registry.readers:
        name = str(locate(callers(sys._getframe(1))).worker or "")
    return name and f"[{name}] "
