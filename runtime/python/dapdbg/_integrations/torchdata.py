"""torchdata: `StatefulDataLoader`, which is a copy of PyTorch's loader, and the nodes."""

from __future__ import annotations

from types import FrameType

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._integrations.torch import loader_pauses, loaders
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.callbacks import name_of
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_FUNCTION = Boundary("map function")


def adapt_loader(integration: Integration) -> None:
    iterator = "_StatefulMultiProcessingDataLoaderIter"
    worker_loop = "torchdata.stateful_dataloader.worker:_worker_loop"
    loaders.adapt_workers(integration, "StatefulDataLoader", iterator, worker_loop)
    loader_pauses.adapt(integration, iterator)


def adapt_nodes(integration: Integration) -> None:
    """A node's failure travels in PyTorch's `ExceptionWrapper`, which loaders.py watches."""

    def guard(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments:
        return *arguments[:3], integration.wrap(arguments[3], **_FUNCTION.hooks()), *arguments[4:]

    worker = "torchdata.nodes._apply_udf:_apply_udf"
    parameters = ("worker_id", "in_q", "out_q", "udf")
    integration.patch(worker, *parameters, prepare=guard, when=_runtime.is_observed)
    integration.read(worker, _read_worker, "worker_id", "udf", "idx")
    integration.provide(registry.thread_names, _name_thread)


def _read_worker(frame: FrameType, position: Position) -> None:
    function = local(frame, "udf")
    position.stage, position.transform = "map", name_of(function)
    position.worker, position.item = local(frame, "worker_id"), local(frame, "idx")
    if type(function) is _runtime.Intercept:
        position.boundary = _FUNCTION


def _name_thread(thread: int) -> str:
    for frame in _runtime.frames(thread):
        if frame.f_globals.get("__name__") == "torchdata.nodes._apply_udf":
            return f"ParallelMapper worker {local(frame, 'worker_id')}"
    return ""
