"""Where a sample comes from: its index in each wrapped dataset, its file, and the transform."""

from __future__ import annotations

import os

from dapdbg._base import frames
from dapdbg._base.side_table import SideTable
from dapdbg._pipeline.datasets import Level, as_index, is_dataset, wraps_others
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import FrameType
    from typing import Any

_DEEPEST = 16
_MOST_TRANSFORMS = 256
_PATH_NAMES = ("path", "file", "fname", "url", "uri")

#: A condition on `pipeline.sample` asks for every sample, and most datasets wrap nothing.
_is_wrapper = SideTable()


def follow(first: Level, stack: Sequence[FrameType] = ()) -> list[Level]:
    """The chain from `first` inwards. `stack` has the calls that are under way, innermost first.

    Those say what really happens, also in a wrapper that draws its index at random. A dry run says
    the rest.
    """
    chain = [first]
    while len(chain) < _DEEPEST:
        if known := registry.inner_levels.first(chain[-1]):
            chain.append(known)
            continue
        if not _wraps(chain[-1].dataset):
            break
        called, is_sure = _called_by(chain[-1], stack)
        predicted = None if is_sure else _predict(chain[-1])
        if isinstance(predicted, Level) and (called is None or predicted.dataset is called.dataset):
            called = predicted
        if called is None or any(called.dataset is each.dataset for each in chain):
            break
        chain.append(called)
    return chain


def is_innermost(dataset: object) -> bool:
    """Whether `follow` ends at this dataset, for any index."""
    return not (registry.inner_levels.first(Level(dataset, 0)) or _wraps(dataset))


def source_of(level: Level, stack: Sequence[FrameType] = ()) -> str | None:
    """The file or the row of a dataset that wraps no other."""
    if any(kind.__module__ == "datasets.arrow_dataset" for kind in type(level.dataset).__mro__):
        return f"row {level.index}"
    calls = [at for at, frame in enumerate(stack) if _instance_of(frame) is level.dataset]
    predicted = _predict(level) if is_dataset(level.dataset) else None
    in_hand = list(_paths_in(stack[: calls[-1] + 1])) if calls else []
    # Of several files, such as an image and its mask, the one that a callee is reading.
    whole = (path for path in in_hand if os.path.isfile(path) or path == predicted)
    return next(whole, predicted if isinstance(predicted, str) else None)


def transform_in(stack: Sequence[FrameType]) -> str | None:
    """Such as `Compose[3] Normalize`, for any object that calls its way through a list."""
    steps = []
    for depth in reversed(range(len(stack))):
        owner = _instance_of(stack[depth])
        inner = [each for each in reversed(stack[:depth]) if _instance_of(each) is not owner]
        if owner is None or (depth > 0 and _instance_of(stack[depth - 1]) is owner):
            continue
        if found := _step_of(owner, stack[depth], inner):
            steps.append(found)
    in_lists = [step for step in steps if "[" in step]
    return " → ".join(in_lists or steps[:1]) or None


def _step_of(owner: object, frame: FrameType, inner: list[FrameType]) -> str:
    # With no frame further in, a native callable is known by the loop's variable.
    held = () if inner or is_dataset(owner) else list(frames.read_locals(frame).values())

    def is_running(member: Any) -> bool:
        if not inner:
            return any(member is each for each in held)
        function = member.func if type(member).__name__ == "partial" else member
        code = function.__code__ if type(function) is type(follow) else None
        return _instance_of(inner[0]) is member or (
            code is not None and frames.site_of(code) == frames.site_of(inner[0].f_code)
        )

    for name, value in _attributes_of(owner).items():
        is_sequence = name == "_modules" and frame.f_code.co_name == "forward"
        members = list(value.values()) if is_sequence else value
        if type(members) in (list, tuple) and len(members) <= _MOST_TRANSFORMS:
            for place, member in enumerate(members):
                if callable(member) and is_running(member):
                    return f"{type(owner).__name__}[{place}] {_name_of(member)}"
        elif "transform" in name and callable(value) and is_running(value):
            return _name_of(value)
    return ""


def _name_of(function: Any) -> str:
    function = function.func if type(function).__name__ == "partial" else function
    is_function = type(function) in (type(follow), type(len))
    return str(function.__name__ if is_function else type(function).__name__)


def _wraps(dataset: object) -> bool:
    if (known := _is_wrapper.get(dataset)) is None:
        known = is_dataset(dataset) and wraps_others(dataset)
        if type(dataset).__weakrefoffset__:
            _is_wrapper.set(dataset, known)
    return bool(known)


def _predict(level: Level) -> Level | str | None:
    if type(level.index) is not int:
        return None
    try:
        from dapdbg._pipeline import dry_run
    except (ImportError, OSError):
        return None  # The process is out of descriptors, and what it knows is still worth a stop.
    return dry_run.predict(level.dataset, level.index)


def _called_by(level: Level, stack: Sequence[FrameType]) -> tuple[Level | None, bool]:
    """The dataset that a wrapper is asking, and whether its frame still has the index it got."""
    getters = [each for each in reversed(stack) if each.f_code.co_name == "__getitem__"]
    owners = list(map(_instance_of, getters))
    start = next((at for at, owner in enumerate(owners) if owner is level.dataset), len(owners))
    for frame, owner in zip(getters[start:], owners[start:], strict=True):
        if owner is not level.dataset and is_dataset(owner) and frame.f_code.co_argcount > 1:
            name = frame.f_code.co_varnames[1]
            if (index := as_index(frames.local(frame, name))) is not None:
                return Level(owner, index), not _assigns(frame, name)
    return None, False


def _assigns(frame: FrameType, name: str) -> bool:
    import dis

    return any(
        "STORE_" in each.opname
        and name in (each.argval if type(each.argval) is tuple else (each.argval,))
        for each in dis.get_instructions(frame.f_code)
    )


def _paths_in(stack: Sequence[FrameType]) -> Iterator[str]:
    """From the variables that are named for one, and from objects that were opened from one."""
    for frame in stack:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            continue
        for name, value in frames.read_locals(frame).items():
            if name == "self" and type(value).__module__.startswith("PIL."):
                name, value = "path", _attributes_of(value).get("filename")
            is_path = type(value) is str or type(value).__module__.startswith("pathlib")
            is_named = is_path and any(word in str(name).lower() for word in _PATH_NAMES)
            if is_named and not str(value).endswith(".py"):
                yield str(value)


def _instance_of(frame: FrameType) -> object:
    code = frame.f_code
    return frames.local(frame, "self") if code.co_varnames[:1] == ("self",) else None


def _attributes_of(owner: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(owner, "__dict__"))
    except AttributeError:
        return {}
