"""What a profile needs the GIL for: loaders' settings, and where its slowest samples come from.

runtime/cpython/profiler/descriptions.cpp asks, on a thread of its own. The answers have the fields
of the structs in protocol/link/profile.hpp.
"""

from __future__ import annotations

from _weakref import ref

from dapdbg import _runtime
from dapdbg._base.frames import local, site_of
from dapdbg._pipeline import names, positions
from dapdbg._pipeline.datasets import as_index
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, FrameType
    from typing import Any

_MOST_LOADERS = 64
_LONGEST_TEXT = 1000

# Both are by the journal's number for a loader. Under 0, which is none, are callbacks' names.
_settings: dict[int, dict[str, object]] = {}
_datasets: dict[int, Callable[[], object]] = {}


def note_settings(loader: int, settings: dict[str, object]) -> None:
    _keep(_settings, loader, settings)


def note_dataset(loader: int, dataset: object) -> None:
    """The one that the journal's sample numbers are indices of."""
    _keep(_datasets, loader, ref(dataset) if type(dataset).__weakrefoffset__ else lambda: None)


def note_callback(function: str) -> None:
    """No library's frame shows where such a stage begins, so the profile goes by its name."""
    _keep(_settings.setdefault(0, {}), function, None)


def _keep(table: dict[Any, Any], key: object, value: object) -> None:
    table[key] = value
    if len(table) > _MOST_LOADERS:
        del table[next(iter(table))]


def describe_process() -> dict[str, object]:
    rank = names.rank()
    settings = [
        {"loader": number, "name": name, "value": repr(value)}
        for number, settings in list(_settings.items())
        for name, value in list(settings.items())
        if value is None or type(value) in (int, bool)
    ]
    name = registry.process_names.first() or ""
    return {"name": name, "rank": -1 if rank is None else rank, "settings": settings}


def describe_index(loader: int, index: int) -> dict[str, str] | None:
    position = positions.Position()
    position.dataset, position.sample = _datasets.get(loader, lambda: None)(), index
    if position.dataset is None:
        return None
    outermost = _getter_of(position.dataset)
    position.follow_wrappers()
    return _describe(position, _best_of(_getter_of(position.dataset), outermost), "")


def describe_running(thread: int) -> dict[str, str] | None:
    stack = _runtime.frames(thread)
    position = positions.locate(stack)
    if (frame := _outermost_of_users(stack)) is None:
        return _describe(position, _getter_of(position.dataset), "")
    code = frame.f_code
    name = next((it for it in code.co_varnames[: code.co_argcount] if it != "self"), "")
    argument = local(frame, name) if name else None
    condition = ""
    is_unnamed = position.sample is None and (position.source is None or position.stage == "task")
    if is_unnamed and type(argument) in (int, str):
        position.sample, condition = argument, f"{name} == {argument!r}"
    if code.co_name == "__getitem__":  # It may be a wrapper's, which does not know the sample yet.
        code = _best_of(_getter_of(position.dataset), code) or code
    # A generator's first line runs only once.
    line = frame.f_lineno if code is frame.f_code and code.co_flags & 0x20 else None
    return _describe(position, code, condition, line)


def _describe(
    position: positions.Position, code: CodeType | None, condition: str, line: int | None = None
) -> dict[str, str]:
    sample = position.sample if type(position.sample) is str else as_index(position.sample)
    source = position.source
    condition = condition or _condition_for(position, sample, source)
    sample = position.item if sample is None else sample
    stop = ""
    if code is not None and condition and len(condition) < _LONGEST_TEXT:
        stop = f"{_runtime.source_path(code)}:{line or _first_line(code)}, {condition}"
    return {
        "sample": "" if sample is None else repr(sample)[:_LONGEST_TEXT],
        "source": str(source or "")[:_LONGEST_TEXT],
        "breakpoint": stop,
    }


def _condition_for(position: positions.Position, sample: object, source: object) -> str:
    if sample is not None:
        return f"pipeline.sample == {sample!r}"
    if type(source) is str:
        return f"pipeline.source == {source!r}"
    if position.item is not None:
        return f"pipeline.worker == {position.worker!r} and pipeline.item == {position.item}"
    return "" if position.batch is None else f"pipeline.batch == {position.batch}"


def _getter_of(dataset: object) -> CodeType | None:
    getter = getattr(type(dataset), "__getitem__", None)
    return getter.__code__ if type(getter) is type(_getter_of) else None


def _best_of(*getters: CodeType | None) -> CodeType | None:
    """The first that is the user's, or else a library's."""
    known = [each for each in getters if each is not None]
    own = (each for each in known if _runtime.owner_of(each.co_filename) == "user")
    return next(own, known[0] if known else None)


def _outermost_of_users(stack: Sequence[FrameType]) -> FrameType | None:
    """Of those that the stage has called."""
    found = None
    for frame in stack[: positions.own_depth(stack)]:
        if site_of(frame.f_code) in registry.readers and found is not None:
            break
        if _runtime.owner_of(frame.f_code.co_filename) == "user":
            found = frame
        if site_of(frame.f_code) in registry.body_readers:
            break
    return found


def _first_line(code: CodeType) -> int:
    lines = (line for _, _, line in code.co_lines() if line and line > code.co_firstlineno)
    return next(lines, code.co_firstlineno)
