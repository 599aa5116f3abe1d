"""webdataset: the shard and key of the record in hand, and going on without a bad one."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from types import FrameType, GeneratorType, MethodType
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.webdataset.records import ONE_BY_ONE, Origin, Record, Stream, Trail
from dapdbg._pipeline import blame, failures, handlers, positions, reported, skipping
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.callbacks import name_of
from dapdbg._pipeline.stage import Batch, Replay
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_FILTERS = "webdataset.filters"

#: For each pipeline, the trail of its last stage.
_trails = SideTable()


class _Step(Boundary):
    """One stage's work on one record."""

    needs_user_code = False

    def on_failure(self, arguments: Any, _keywords: object, error: BaseException) -> None:
        caller = sys._getframe().f_back
        record = positions.locate(frames.callers(caller)).contents
        if not (isinstance(record, _InHand) and record.would_end_job(self, error)):
            return
        # A `DecodingError` has no message, and none of the decoder's frames.
        is_wrapper = type(error).__name__ == "DecodingError"
        cause = error.__cause__ if is_wrapper and error.__cause__ else error
        is_new = not handlers.may_be_handled(error, caller)
        if is_new and failures.report(cause, caller, self, needs_user_code=False):
            reported.add(error)


_FUNCTION, _DECODER = _Step("transform"), _Step("decoder")


class _InHand(Batch):
    """The record, or the batch of them, that a stage is working on."""

    def __init__(self, frame: FrameType, inputs: Trail, boundary: _Step | None) -> None:
        self._handler = frames.local(frame, "handler")
        self._boundary = boundary
        self.inputs = inputs

    def would_end_job(self, boundary: _Step, error: BaseException) -> bool:
        is_raised = getattr(self._handler, "__name__", "") == "reraise_exception"
        return boundary is self._boundary and is_raised and not self.inputs.tally.allows(error)

    def sources(self) -> list[str | None] | None:
        origin = self.inputs.in_hand
        return list(map(_text_of, origin)) if type(origin) is list else None

    def fetch_again(self) -> Replay:
        raise ValueError("a stream cannot go back. Restart Frame runs this record's stage again")

    def leave_out(self, sample: Any) -> Replay:
        self._record(sample)
        if self._boundary is None:
            raise ValueError("only `decode`, `map` and `map_tuple` can. Use `pipeline.skip()`")

        def do_nothing(arguments: _runtime.Arguments) -> _runtime.Arguments:
            self.inputs.is_dropped = True
            return (arguments[0], {}) if self._boundary is _DECODER else (type(None),)

        return Replay(self._boundary, do_nothing)

    def skip(self, sample: Any) -> Replay | None:
        skipping.skip(str(self._record(sample)))
        return self.leave_out(sample) if self._boundary else None

    def _record(self, sample: Any) -> Record:
        record = self.inputs.in_hand
        if type(record) is not Record or sample != record.key:
            raise ValueError("only a single record that is in hand can be left out of a stream")
        return record


def adapt(integration: Integration) -> None:
    def is_wanted() -> bool:
        return _runtime.is_observed() or skipping.has_skips() or bool(skipping.failure_log())

    def follow(arguments: _runtime.Arguments, _keywords: object, items: Any) -> Stream | None:
        if not hasattr(type(items), "__next__"):
            return None
        if type(items) is GeneratorType:
            registry.readers.setdefault(frames.site_of(items.gi_code), _read_stage)
        inputs = arguments[2].trail if arguments[2:] and type(arguments[2]) is Stream else None
        stream = Stream(integration, items, inputs)
        _trails.set(arguments[0], stream.trail)
        return stream

    def guard(end: int | None, arguments: _runtime.Arguments, _keywords: object) -> Any:
        if type(arguments[0]) is not Stream:
            return None
        functions = arguments[1:end]
        guarded = [MethodType(call, each) if callable(each) else each for each in functions]
        return arguments[0], *guarded, *arguments[1 + len(guarded) :]

    call = integration.wrap(_runtime.call, **_FUNCTION.hooks())
    invoke = "webdataset.pipeline:DataPipeline.invoke"
    integration.patch(invoke, "self", "f", convert=follow, when=is_wanted)
    integration.patch(f"{_FILTERS}:_map", "data", "f", prepare=partial(guard, 2), when=is_wanted)
    integration.patch(
        f"{_FILTERS}:_map_tuple", "data", prepare=partial(guard, None), when=is_wanted
    )
    integration.patch("webdataset.autodecode:Decoder.decode", "self", "sample", **_DECODER.hooks())
    for module in ("webdataset.handlers", _FILTERS):  # Each has its own.
        integration.patch(f"{module}:reraise_exception", "exn", instead=_go_on_if_skipped)
    for name in ("_decode", "_map", "_map_tuple"):
        integration.need(f"{_FILTERS}:{name}", variables=("handler",))
    integration.need(f"{_FILTERS}:_shuffle")
    integration.read(f"{_FILTERS}:_batched", _read_batching, "data", "batch", "batchsize")
    integration.provide(registry.sources, _source_in_loader)
    integration.provide(registry.explanations, _explain_batching)


def _inputs_of(frame: FrameType) -> Trail | None:
    streams = (each for each in frames.read_locals(frame).values() if type(each) is Stream)
    return next((stream.trail for stream in streams), None)


def _text_of(origin: Origin) -> str | None:
    return str(origin) if type(origin) is Record else None


def _read_stage(frame: FrameType, position: positions.Position) -> None:
    """Its frame is also on the stack while it waits for the stage before it."""
    if (inputs := _inputs_of(frame)) is None or inputs.in_hand is None:
        return
    name = frame.f_code.co_name
    is_its_own = frame.f_globals.get("__name__") == _FILTERS
    boundary = {"_decode": _DECODER, "_map": _FUNCTION, "_map_tuple": _FUNCTION}.get(name)
    boundary = boundary if is_its_own else None
    position.stage, position.transform = "map", name.lstrip("_")
    if boundary is _FUNCTION and type(function := _function_in(frame)) is MethodType:
        position.transform += f"({name_of(function.__self__)})"
    position.contents = _InHand(frame, inputs, boundary)
    position.boundary = boundary or position.boundary
    position.dataset = position.item = None
    if type(inputs.in_hand) is Record:
        position.sample, position.source = inputs.in_hand.key, str(inputs.in_hand)


def _function_in(frame: FrameType) -> object:
    if frame.f_code.co_name == "_map":
        return frames.local(frame, "f")
    return frames.local(frame, "args")[frames.local(frame, "i") or 0]


def _go_on_if_skipped(arguments: _runtime.Arguments, _keywords: object) -> object:
    """The default handler of a stage's failure. True has the stage take its next record."""
    error, stage = arguments[0], sys._getframe(1)
    if stage.f_code.co_name not in ONE_BY_ONE or (inputs := _inputs_of(stage)) is None:
        return NotImplemented
    if inputs.in_hand is not None and skipping.is_skipped(str(inputs.in_hand)):
        return True
    if not inputs.tally.allows(error):
        return NotImplemented
    position = positions.locate(failures.frames_of(error)[:-1] + frames.callers(stage))
    inputs.tally.log(
        error.__cause__ if type(error).__name__ == "DecodingError" else error, position
    )
    return True


# A batch that cannot be put together.


class _Batching(Batch):
    """What `batched` is collating."""

    def __init__(self, items: list[object], origins: list[Origin]) -> None:
        self.items, self.origins = items, origins

    def sources(self) -> list[str | None] | None:
        return list(map(_text_of, self.origins))


def _read_batching(frame: FrameType, position: positions.Position) -> None:
    inputs, items = _inputs_of(frame), frames.local(frame, "batch")
    if inputs is not None and type(items) is list and len(items) <= len(inputs.recent):
        is_full = len(items) == frames.local(frame, "batchsize")
        if inputs.has_ended or (is_full and inputs.in_hand is not None):
            position.stage, position.item = "collate", None
            position.contents = _Batching(items, list(inputs.recent)[: len(items)])


def _explain_batching(exception: BaseException, position: positions.Position) -> str:
    batch = position.contents
    if not isinstance(batch, _Batching):
        return ""
    try:
        odd = blame.odd_one_out(batch.items, summarize(exception), is_strict=False)
    except Exception:
        return ""  # The records are broken, and that must not cost the user the stop.
    if odd is None:
        return ""
    place, usual, (path, its, theirs) = odd
    names = [_text_of(batch.origins[at]) or f"item {at}" for at in (place, usual)]
    return f"At {path or 'the top'}, {names[0]} has {its}, but {names[1]} has {theirs}."


def _source_in_loader(position: positions.Position, _stack: Sequence[FrameType]) -> str | None:
    """For the item that a DataLoader's `collate_fn` has failed on."""
    batch: Any = position.contents
    if position.item is None or not getattr(batch, "is_collating", False):
        return None
    if (trail := _trails.get(batch.fetcher.dataset)) is None:
        return None
    # By its place from the end, since a pipeline that repeats begins a new trail with each pass.
    behind = batch.entries()[-1][2] + 1 - position.item
    return _text_of(trail.recent[-behind]) if 0 < behind <= len(trail.recent) else None
