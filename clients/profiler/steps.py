"""What a sampled stack means: which library runs it, which step it is in, and on which line."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from . import model
from .chunks import Frame
from .libraries import POOLS, Library, library_of

Frames = Sequence[Frame]
#: A batch between processes: on its way out, or in. `handles` is fetching shared memory's.
Transfer = Literal["send", "receive", "handles", "pin"]


class StepName(NamedTuple):
    name: str
    kind: model.StepKind


COLLATE = StepName("collate", "collate")
SEND = StepName("send between processes", "send")
PIN = StepName("pin memory", "pin")

_GETTERS = ("__getitem__", "__getitems__", "__iter__", "__next__")
_OBJECT_CALLS = ("__call__", "_wrapped_call_impl", "forward")
#: A library's function from a file with such a word in its path is a transform. Others read.
_TRANSFORM_WORDS = ("transform", "augment", "tokeniz")
_QUEUES = ("/multiprocessing/queues.py", "/multiprocess/queues.py", "/loky/backend/queues.py")
_IDLE = ("wait", "poll", "__enter__")


class Line(NamedTuple):
    frame: model.Frame
    callee: str


@dataclass(eq=False, frozen=True)
class Meaning:
    #: Outermost first.
    frames: tuple[model.Frame, ...]
    #: The one that has called the user's code, or would.
    runner: Library | None
    #: The one whose results the thread is asking for.
    awaited: Library | None
    #: Whether that library in turn waits for a pool, so that this thread makes nothing itself.
    awaits_pool: bool
    transfer: Transfer | None
    #: These two hold if the thread is at work on a sample.
    step: StepName
    line: Line
    #: The line for a thread that is not.
    plain_line: Line


@functools.lru_cache(maxsize=8192)
def meaning_of(frames: tuple[Frame, ...], callbacks: frozenset[str]) -> Meaning:
    """`frames` are outermost first. `callbacks` are functions that may have no runner's frame."""
    runner, inside = _split_at_runner(frames)
    if runner is None:
        inside = frames[next((at for at, it in enumerate(frames) if it.function in callbacks), 0) :]
    return Meaning(
        tuple(map(_shown, frames)),
        runner,
        _awaited_by(frames),
        _awaits_pool(frames),
        _transfer_in(frames),
        _step_of(inside, runner),
        _line_of(inside or frames[-1:]),
        _line_of(frames),
    )


def _shown(frame: Frame) -> model.Frame:
    name = _qualified(frame)
    if frame.place:
        name = f"{frame.place}.{frame.function}" if frame.function in _OBJECT_CALLS else frame.place
    return model.Frame(name, frame.path, frame.line)


def _qualified(frame: Frame) -> str:
    # PyTorch's `fetch` runs on an object of ours, which is no business of the user's.
    has_owner = frame.owner and not (frame.owner == "StandIn" and library_of(frame.path))
    return f"{frame.owner}.{frame.function}" if has_owner else frame.function


def _split_at_runner(frames: Frames) -> tuple[Library | None, Frames]:
    """The user's code may use a pool of its own, which is then no runner of the sample."""
    runner, depth, is_inside = None, 0, False
    last_of_users = max((at for at, frame in enumerate(frames, 1) if frame.user_code), default=0)
    for at, frame in enumerate(frames, 1):
        if frame.user_code:
            is_inside = runner is not None
        elif (library := library_of(frame.path)) is None:
            continue
        elif library.is_dataset and at > last_of_users and is_inside:
            break  # It calls none of the user's functions, so this is a part of reading.
        elif library.is_dataset and at > last_of_users and frame.function.startswith("__getitem"):
            return library, frames[at - 1 :]
        elif not is_inside or frame.function == "fetch" or library is runner:
            runner, depth, is_inside = library, at, False
        elif library.is_dataset:
            depth = at
    return runner, frames[depth:]


def _awaited_by(frames: Frames) -> Library | None:
    for frame in frames:
        library = None if frame.user_code else library_of(frame.path)
        if library is not None and frame.function in library.waits:
            return library
    return None


def _awaits_pool(frames: Frames) -> bool:
    """The user's own wait for a pool is a part of its sample."""
    for caller, frame in itertools.pairwise(frames):
        library, outer = library_of(frame.path), library_of(caller.path)
        if library in POOLS and frame.function in library.waits and outer not in (None, *POOLS):
            return True
    return False


def _transfer_in(frames: Frames) -> Transfer | None:
    for at, frame in enumerate(frames):
        if frame.function == "pin_memory" and frame.path.endswith("/_utils/pin_memory.py"):
            return "pin"
        if not frame.path.endswith(_QUEUES):
            continue
        inner = [each.function for each in frames[at + 1 :]]
        if inner and inner[0] in _IDLE:
            return None
        if frame.function in ("_feed", "put"):
            return "send"
        if frame.function == "get" and (inner or "loads" in frame.callee):
            return "handles" if "rebuild_storage_fd" in inner else "receive"
    return None


def _step_of(frames: Frames, runner: Library | None) -> StepName:
    """`frames` are those inside the runner."""
    if places := [frame.place for frame in frames if frame.place]:
        return StepName(" → ".join(places[-2:]), "transform")
    if frames and frames[0].function not in _GETTERS:
        # A library's wrappers may come before the user's function.
        frames = frames[next((at for at, each in enumerate(frames) if each.user_code), 0) :]
    if not frames:
        return StepName(f"read ({runner.name})" if runner else "read", "read")

    base = 0
    for at, frame in enumerate(frames):
        caller = frames[at - 1]
        if frame.function in _OBJECT_CALLS and (at in (0, base + 1) or caller.user_code):
            return StepName(frame.owner or frame.function, "transform")
        if frame.function in _GETTERS and (frame.user_code or frame.owner.endswith(_DATASETS)):
            base = at
    return _step_under(frames[base], frames[base + 1 :])


#: How the names of libraries' datasets end.
_DATASETS = ("Folder", "MNIST", "CIFAR10", "CIFAR100", "Detection", "Segmentation")


def _step_under(base: Frame, inner: Frames) -> StepName:
    """For a function that a dataset's method or a task calls. It counts with all that it calls."""
    reads = base.function in _GETTERS
    # Such as `<listcomp>`.
    callee = next((each for each in inner if not each.function.startswith("<")), None)
    if callee is not None and callee.function not in _GETTERS:
        is_transform = any(word in callee.path for word in _TRANSFORM_WORDS)
        if callee.user_code or is_transform:
            name = _qualified(callee) if reads else f"{_qualified(base)} → {_qualified(callee)}"
            return StepName(name, "function" if callee.user_code else "transform")
    if reads:
        return StepName(f"read ({_qualified(base)})", "read")
    return StepName(_qualified(base), "function")


def _line_of(frames: Frames) -> Line:
    """The innermost line of the user's, with what it is in the end calling."""
    innermost = frames[-1]
    frame = next((each for each in reversed(frames) if each.user_code), innermost)
    callee = innermost.callee or ("" if frame is innermost else _qualified(innermost))
    return Line(_shown(frame), callee)
