"""Grain's datasets and its `DataLoader`, which read ahead on threads and in spawned processes."""

from __future__ import annotations

import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._pipeline import pauses, reported
from dapdbg._pipeline.boundary import InProcess
from dapdbg._pipeline.callbacks import name_of
from dapdbg._pipeline.positions import Position
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments

_STEPS = "grain._src.python.dataset.transformations"
#: The classes with random access, each with its method for one element and the field that it calls.
_MAPS = {
    "map:MapMapDataset": ("_map_element", "_map_fn"),
    "map:MapWithIndexMapDataset": ("_map_with_index_fn", "_map_fn"),
    "random_map:RandomMapMapDataset": ("_random_map_element", "_map_fn"),
    "filter:FilterMapDataset": ("_filter_element", "_filter_fn"),
}
#: The iterators, each with the parameter that takes its function.
_ITERATORS = {
    "map:_MapDatasetIterator": "map_fn",
    "map:_MapWithIndexDatasetIterator": "map_fn",
    "random_map:_RandomMapDatasetIterator": "map_fn",
    "filter:_FilterDatasetIterator": "filter_fn",
}
#: The datasets that pass an index on unchanged, and the methods by which others change it.
_SAME_ORDER = {"RepeatMapDataset", "_WithSeedMapDataset", *(each.split(":")[1] for each in _MAPS)}
_REORDERS = {"ShuffleMapDataset": "_shuffled_index", "SliceMapDataset": "_sliced_index"}

_SAMPLE = InProcess("sample", _runtime.Meter("sample", "Grain", argument=1))
_TRANSFORM = InProcess("transform")

#: In a worker process: its number.
_worker: list[int] = []


def adapt(integration: Integration) -> None:
    def guard(arguments: Arguments, _keywords: object) -> Arguments:
        return *arguments[:2], integration.wrap(arguments[2], **_TRANSFORM.hooks()), *arguments[3:]

    source = f"{_STEPS}.source:SourceMapDataset"
    integration.need(source, fields=("_source",))
    integration.patch(f"{source}.__getitem__", **_SAMPLE.hooks())
    integration.read(f"{source}.__getitem__", _read_source, "self", "index")
    for kind, (method, field) in _MAPS.items():
        integration.need(f"{_STEPS}.{kind}", fields=(field,))
        integration.patch(f"{_STEPS}.{kind}.{method}", **_TRANSFORM.hooks())
        integration.read(f"{_STEPS}.{kind}.{method}", _read_map, "self", "element")
    for kind, parameter in _ITERATORS.items():
        parameters = ("self", "parent", parameter)
        start = f"{_STEPS}.{kind}.__init__"
        integration.patch(start, *parameters, prepare=guard, when=_runtime.is_observed)
        integration.read(f"{_STEPS}.{kind}.__next__", _read_iterator, "self")


def adapt_workers(integration: Integration) -> None:
    def mute(*_call: object) -> None:
        _runtime.mute_thread(1)

    def unmute(*_call: object) -> None:
        _runtime.mute_thread(-1)

    name_setter = "grain._src.python.grain_logging:set_process_identifier_prefix"
    integration.patch(name_setter, "identifier", before=_on_named)
    integration.patch("ProcessPrefetchDatasetIterator.__next__", failed=_on_copy)
    integration.patch("multiprocessing.process:BaseProcess.kill", "self", before=_on_kill)
    # It runs a stub under each frame's file and line, which would hit breakpoints.
    rebuild = "grain._src.core.traceback_util:reconstruct_traceback"
    integration.patch(rebuild, before=mute, after=unmute, failed=unmute)
    integration.provide(registry.process_names, _name_process)


def _read_source(frame: FrameType, position: Position) -> None:
    _describe_stage(position, "fetch")
    position.boundary, position.transform = _SAMPLE, None
    _describe_sample(position, local(frame, "self"), local(frame, "index"))


def _read_map(frame: FrameType, position: Position) -> None:
    dataset, caller = local(frame, "self"), frame.f_back
    _describe_transform(position, _function_of(dataset))
    position.boundary = _TRANSFORM
    if caller is not None and caller.f_code.co_name == "<listcomp>":
        caller = caller.f_back
    if caller is None:
        return
    if (elements := local(caller, "elements")) is None:
        index = local(caller, "index")
    else:  # A batch is mapped in one call.
        index = local(caller, "indices")[list(map(id, elements)).index(id(local(frame, "element")))]
    _describe_sample(position, dataset, index)


def _read_iterator(frame: FrameType, position: Position) -> None:
    """Its frame is also on the stack while it waits for the stage before it."""
    if (element := local(frame, "element")) is None and (element := local(frame, "value")) is None:
        return
    function = _function_of(local(frame, "self"))
    _describe_transform(position, function)
    if type(function) is _runtime.Intercept:
        position.boundary = _TRANSFORM
    if type(element).__module__ == "grain._src.python.record":  # In a `DataLoader`.
        position.sample, position.transform = element.metadata.record_key, None


def _function_of(step: object) -> Any:
    return vars(step).get("_map_fn") or vars(step)["_filter_fn"]


def _describe_transform(position: Position, function: object) -> None:
    _describe_stage(position, "map")
    position.transform = name_of(function)


def _describe_sample(position: Position, dataset: Any, index: int) -> None:
    """Follows an index down to the source, past the datasets whose order is only arithmetic."""
    while (kind := type(dataset).__name__) != "SourceMapDataset":
        if kind in _REORDERS:
            index = getattr(dataset, _REORDERS[kind])(index)
        elif kind not in _SAME_ORDER:
            break
        dataset = dataset._parent
    else:
        dataset, index = dataset._source, dataset._index_mod_len(index)
    position.dataset, position.sample = dataset, index


def _on_named(arguments: Arguments, _keywords: object) -> None:
    if sys._getframe(1).f_code.co_name == "_run_all":
        _worker[:] = [int(arguments[0] or 0)]


def _name_process() -> str:
    return f"Grain worker {_worker[0]}" if _worker else ""


def _describe_stage(position: Position, stage: str) -> None:
    """What a thread pool said of its task and its worker is of no use here."""
    position.stage, position.task, position.worker = stage, None, next(iter(_worker), None)


def _on_copy(_arguments: Arguments, _keywords: object, error: BaseException) -> None:
    reported.add_copy(error)


def _on_kill(arguments: Arguments, _keywords: object) -> None:
    """An iterator that closes kills a worker that has not ended in 25 s."""
    if config.is_job_stopped() and sys._getframe(1).f_code.co_name == "_stop_prefetch":
        pauses.wait_for_child(arguments[0]._popen, "A Grain worker")
