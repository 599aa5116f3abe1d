"""Where in a data pipeline a thread is: which stage, of which worker, on which sample.

Almost nothing is recorded while the program runs. A framework's module registers a reader for each
of the framework's functions that matters, and the answer is worked out from a thread's frames when
somebody asks. So it costs nothing until then, and any thread can ask about any other.
"""

from __future__ import annotations

import _thread
import os
import sys

from dapdbg import _runtime
from dapdbg._base.frames import slots_of
from dapdbg._state import generated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, FrameType
    from typing import Any, TypeAlias

    from dapdbg._pipeline.boundary import Batch, Boundary

    #: A function's name, its file and a line.
    Site: TypeAlias = tuple[str, str, int]
    Reader: TypeAlias = Callable[[FrameType, "Position"], None]

SEPARATOR = " · "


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
    boundary: Boundary | None = None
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


_readers: dict[Site, Reader] = {}
_slots: dict[CodeType, dict[str, tuple[int, bool]]] = {}

#: Each gives this process's name, such as `DataLoader worker 3`, or "". The first name counts.
process_namers: list[Callable[[], str]] = []
#: The same for a thread, given its native id. The name is shown after the process's.
thread_namers: list[Callable[[int], str]] = []


def add_reader(function: Any, reader: Reader) -> None:
    """`reader` fills in a position from a frame of `function`, or of a comprehension in it.

    Readers run from the outermost frame inwards. The frame may be another thread's, or finished.
    """
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", function)
    _readers[site_of(code)] = reader
    for inner in code.co_consts:
        if isinstance(inner, type(code)) and inner.co_name == "<listcomp>":
            _readers[site_of(inner)] = reader


def site_of(code: CodeType) -> Site:
    """A frame with a breakpoint may run a copy of its function's code, which has the same site."""
    return code.co_name, code.co_filename, code.co_firstlineno


def local(frame: FrameType, name: str) -> Any:
    """A variable of a reader's frame, or None. A condition may ask for it on every sample."""
    if sys.version_info >= (3, 13):
        return frame.f_locals.get(name)
    if (slots := _slots.get(frame.f_code)) is None:
        slots = _slots[frame.f_code] = slots_of(frame.f_code)
    if name not in slots:
        return None
    index, is_cell = slots[name]
    value = _runtime.read_slot(frame, index, None)
    return getattr(value, "cell_contents", None) if is_cell else value


def locate(frames: Sequence[FrameType]) -> Position:
    """The position of a stack, given innermost first, as by `_runtime.frames(native_id)`."""
    position = Position()
    for frame in reversed(frames[: own_depth(frames)]):
        if (reader := _readers.get(site_of(frame.f_code))) is not None:
            try:
                reader(frame, position)
            except Exception:
                continue  # The frame is between two tasks, or of a version that is new to us.
    position.rank = rank()
    return position


def own_depth(frames: Sequence[FrameType]) -> int:
    """How many frames are this process's own. A forked worker has its parent's below them."""
    for depth, frame in enumerate(frames):
        if frame.f_code.co_name == "_bootstrap" and frame.f_code.co_filename.endswith("process.py"):
            return depth + 1
    return len(frames)


def callers(frame: FrameType | None) -> list[FrameType]:
    """A frame and those below it."""
    found = []
    while frame is not None:
        found.append(frame)
        frame = frame.f_back
    return found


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


def report_failure(exception: BaseException, caller: FrameType | None) -> None:
    """Stops for an exception that is leaving the user's code for a framework, if the client wants.

    Call it from an `Intercept`'s `failed` hook, with `sys._getframe().f_back`. Where the call can
    also be made again, use `stages.boundary.guard` instead.
    """
    from dapdbg._pipeline import failures

    failures.report(exception, caller)


# Ranks and names.

#: The rank of the process that started this one, if it had one.
parent_rank: int | None = None


def rank() -> int | None:
    """This process's rank in a distributed job, or that of the rank that it works for."""
    c10d: Any = sys.modules.get("torch.distributed.distributed_c10d")
    try:
        if c10d is not None and c10d.is_initialized():
            return int(c10d.get_rank())
    except Exception:
        pass  # The module is half imported, or the group is going away.
    if parent_rank is not None:
        return parent_rank
    named = os.environ.get("RANK", "")
    return int(named) if named.isdecimal() and "WORLD_SIZE" in os.environ else None


def process_name(fallback: str) -> str:
    """Such as `rank 1 · DataLoader worker 3`. `fallback` is for a process with no known role."""
    role = next(filter(None, (namer() for namer in process_namers)), "")
    number = rank()
    if number is None:
        return role or fallback
    if not role and _has_rank_from_parent(number):
        role = fallback
    return SEPARATOR.join(filter(None, [f"rank {number}", role]))


def thread_name(native_id: int) -> str:
    return next(filter(None, (namer(native_id) for namer in thread_namers)), "")


def log_label() -> str:
    """What a logpoint's line begins with: the calling worker's name, if it is one."""
    parts = [process_name(""), thread_name(_thread.get_native_id())]
    name = SEPARATOR.join(filter(None, parts))
    if not name and _readers:
        name = str(locate(callers(sys._getframe(1))).worker or "")
    return name and f"[{name}] "


def _has_rank_from_parent(number: int) -> bool:
    try:
        with open(f"/proc/{os.getppid()}/environ", "rb") as file:
            return parent_rank == number or b"RANK=%d" % number in file.read().split(b"\0")
    except OSError:
        return parent_rank == number
