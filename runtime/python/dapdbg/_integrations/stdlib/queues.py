"""What `multiprocessing` cannot pickle, on its way to another process.

A `Queue` pickles on a thread of its own, which drops such an item and tells neither end.
"""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from dapdbg._base.members import Member, Trail
    from dapdbg._state.integration import Integration

#: While a feeder thread is stopped, by its frame: the way to what it could not pickle.
_refused: dict[FrameType, Trail | None] = {}
#: Has one entry while the pickler's integration is active.
_start_metering: list[Callable[[_runtime.Meter], None]] = []
#: `(item, trail, position)`, to fill in the position of such a thread.
senders = registry.Point()


def adapt_queue(integration: Integration) -> None:
    """Whatever has failed, the feeder first asks whether the process is exiting."""
    feed = frames.site_of(integration.need("Queue._feed", variables=("onerror",)).__code__)
    drop = integration.need("Queue._on_queue_feeder_error")

    def on_asked(_arguments: object, _keywords: object, is_exiting: bool) -> None:
        caller, error = sys._getframe().f_back, sys.exc_info()[1]
        if caller is None or error is None or frames.site_of(caller.f_code) != feed:
            return
        if frames.local(caller, "onerror") is not drop:
            return  # An executor's queue gives the error to the future.
        raised = error.__traceback__ and error.__traceback__.tb_next
        if raised is None or raised.tb_frame.f_code.co_name != "dumps":
            return  # The reader has gone.
        # What shares a tensor or a descriptor may be gone by the time that a process exits.
        if not (is_exiting and isinstance(error, OSError | RuntimeError)):
            _report(frames.local(caller, "obj"), error, caller)

    integration.patch("is_exiting", after=on_asked)
    integration.read("Queue._feed", _read_feeder, "obj")


def adapt_pickler(integration: Integration) -> None:
    """`dump` sends a spawned child its `Process`, and `dumps` sends all else."""
    paths = ("dump", "ForkingPickler.dumps")
    dump, dumps = (integration.need(path, variables=("obj",)) for path in paths)
    sites = {frames.site_of(each.__code__) for each in (dump, dumps)}

    def start_metering(meter: _runtime.Meter) -> None:
        intercept = integration.wrap(dumps, meter=meter)
        _runtime.install(intercept)
        integration.on_undo(lambda: _runtime.uninstall(intercept))

    def explain(exception: BaseException, _position: object) -> str:
        from dapdbg._pipeline import failures

        found = (f for f in failures.frames_of(exception) if frames.site_of(f.f_code) in sites)
        return _explain(exception, frame) if (frame := next(found, None)) else ""

    integration.provide(registry.explanations, explain)
    _start_metering[:] = [start_metering]
    integration.on_undo(_start_metering.clear)


def meter_pickling(meter: _runtime.Meter) -> None:
    """For a worker, whose queue pickles its results on a thread of its own."""
    for start in _start_metering:
        start(meter)


def _report(item: object, error: BaseException, feeder: FrameType) -> None:
    from dapdbg._pipeline import failures, pickling

    if _runtime.filter_matches(failures.FILTER, error):
        _refused[feeder] = pickling.find_refused([("", item)], error)
        try:
            failures.report(error, feeder, needs_user_code=False)
        finally:
            del _refused[feeder]


def _read_feeder(frame: FrameType, position: object) -> None:
    if frame in _refused:
        senders.call(frames.local(frame, "obj"), _refused[frame], position)


def _explain(exception: BaseException, frame: FrameType) -> str:
    from dapdbg._pipeline import pickling

    is_dropped = frame.f_back in _refused
    if frame.f_back is not None and is_dropped:
        trail = _refused[frame.f_back]
    else:
        trail = pickling.find_refused(_roots(frames.local(frame, "obj")), exception)
    cause = f"Pickle refused {pickling.describe(trail)}." if trail else ""
    effect = "The queue drops the item, so whoever waits for it waits for ever." * is_dropped
    return f"{cause} {effect}".strip()


def _roots(sent: object) -> list[Member]:
    """A `Process` is taken apart, so that a path begins with a parameter of its target."""
    if not isinstance(sent, sys.modules["multiprocessing.process"].BaseProcess):
        return [("", sent)]
    fields = vars(sent)
    code = getattr(fields.get("_target"), "__code__", None)
    names = code.co_varnames[: code.co_argcount] if code else ()
    if hasattr(fields.get("_target"), "__self__"):
        names = names[1:]
    roots: list[Member] = [("target", fields.get("_target")), *fields.get("_kwargs", {}).items()]
    for name, value in zip(names, fields.get("_args", ()), strict=False):
        # PyTorch passes a worker its dataset in a list, to take it out again.
        is_held = name == "dataset_holder" and type(value) is list and len(value) == 1
        roots.append(("dataset", value[0]) if is_held else (name, value))
    return [*roots, ("args", fields.get("_args")), ("process", sent)]
