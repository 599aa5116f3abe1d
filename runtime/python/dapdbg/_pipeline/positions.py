"""Where in a data pipeline a thread is: which stage, of which worker, on which sample.

Almost nothing is recorded while the program runs. An integration registers a reader for each
of its library's functions that matters, and the answer is worked out from a thread's frames when
somebody asks. So it costs nothing until then, and any thread can ask about any other.
"""

from __future__ import annotations

import _thread
import sys

from dapdbg import _runtime
from dapdbg._base.frames import callers, site_of
from dapdbg._pipeline import names
from dapdbg._state import generated, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import FrameType
    from typing import Any

    from dapdbg._base.frames import Site
    from dapdbg._pipeline.stage import Batch, Stage


class Position:
    """What is known of one thread's work. Whatever does not apply is None."""

    #: What the Pipeline scope shows, and what `pipeline.NAME` gives in a condition.
    FIELDS = (
        *("stage", "task", "loader", "epoch", "rank", "worker", "seed", "batch", "samples"),
        *("sample", "sampler_index", "dataset", "item"),
    )

    stage: str | None = None
    task: str | None = None
    loader: str | None = None
    epoch: int | None = None
    rank: int | None = None
    worker: int | str | None = None
    seed: int | None = None
    batch: int | None = None
    #: The index in hand, as `dataset` numbers it, which is the one under any `Subset`.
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

    @property
    def samples(self) -> list[Any] | None:
        return self.contents.samples() if self.contents else None

    @property
    def sampler_index(self) -> Any:
        return self.contents and self.contents.sampler_index(self.dataset, self.sample)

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
    position = Position()
    for _ in walk(frames, position):
        pass
    position.rank = names.rank()
    return position


def walk(frames: Sequence[FrameType], position: Position) -> Iterator[FrameType]:
    """Runs the readers from the outermost frame inwards, and yields each frame before its own.

    A reader's frame may be another thread's, or finished.
    """
    for frame in reversed(frames[: own_depth(frames)]):
        yield frame
        if (reader := registry.readers.get(site_of(frame.f_code))) is not None:
            try:
                reader(frame, position)
            except Exception:
                continue  # The frame is between two tasks.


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
        return getattr(locate(callers(sys._getframe(1))), name)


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
