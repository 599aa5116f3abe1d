"""PyTorch's DataLoader: which loader, epoch and worker. torch_batch.py knows the batch."""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._integrations.stdlib import children
from dapdbg._pipeline import failures, positions, reported
from dapdbg._pipeline.positions import local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from dapdbg._runtime import Arguments

#: Holds a record on a loader, its iterator and each worker's `Process`. A record is a plain dict,
#: since it is pickled with them, and may be loaded where dapdbg is not.
_RECORD = "_dapdbg_loader"

#: In a worker: its record, with `worker` and `progress` added.
_own: dict[str, Any] = {}
#: In a worker: where to write what it is on.
progress: memoryview | None = None


def adapt(module: Any) -> None:
    utils = module._utils
    loader, iterator = module.DataLoader, module._BaseDataLoaderIter
    kinds = module._DatasetKind
    wrapper = module.ExceptionWrapper
    signals = utils.signal_handling

    positions.add_reader(utils.worker._worker_loop, _read_worker)
    positions.add_reader(iterator.__next__, _read_iterator)
    positions.add_reader(utils.pin_memory.pin_memory, _read_pinning)
    positions.process_namers.append(_process_name)
    positions.thread_namers.append(_thread_name)

    _watch(loader, "__init__", after=_on_built)
    _watch(iterator, "__init__", after=_on_iterator)
    _watch(iterator, "_reset", before=_on_reset)
    _watch(utils.worker, "_worker_loop", before=_on_worker)
    _watch(wrapper, "__init__", after=_on_wrapped)
    _watch(wrapper, "reraise", failed=_on_reraised)
    _watch(signals, "_error_if_any_worker_fails", failed=lambda *_call: children.look())
    process = sys.modules["multiprocessing.process"].BaseProcess
    _watch(process, "start", before=_on_starting, after=_on_started)
    kinds.create_fetcher = staticmethod(_runtime.Intercept(kinds.create_fetcher, before=_on_epoch))


def _watch(owner: Any, name: str, **hooks: Any) -> None:
    setattr(owner, name, _runtime.Intercept(getattr(owner, name), **hooks))


# In the process that owns the loader.


def _on_built(arguments: Arguments, _keywords: object, _result: object) -> None:
    _record_of(arguments[0], positions.user_sites(sys._getframe().f_back))


def _record_of(loader: Any, sites: tuple[positions.Site, ...] = ()) -> dict[str, Any]:
    if _RECORD not in vars(loader):
        dataset = loader.dataset
        while type(dataset).__name__ == "Subset" and hasattr(dataset, "dataset"):
            dataset = dataset.dataset
        name = f"{type(loader).__name__} of {type(dataset).__name__}"
        if sites:
            name += f" ({os.path.basename(sites[0][1])}:{sites[0][2]})"
        loader.__dict__[_RECORD] = {"name": name, "sites": sites, "epoch": -1}
    record: dict[str, Any] = vars(loader)[_RECORD]
    return record


def _on_iterator(arguments: Arguments, _keywords: object, _result: object) -> None:
    record = _record_of(arguments[1])
    record["epoch"] += 1
    arguments[0].__dict__[_RECORD] = dict(record)


def _on_reset(arguments: Arguments, _keywords: object) -> None:
    """Persistent workers begin a later epoch with the same iterator."""
    if len(arguments) > 1 and getattr(arguments[0], "_dapdbg_was_reset", False):
        _on_iterator(arguments, None, None)
    arguments[0]._dapdbg_was_reset = True


_starting: dict[int, children.Child] = {}


def _on_starting(arguments: Arguments, _keywords: object) -> None:
    process, caller = arguments[0], sys._getframe(1)
    if caller.f_globals.get("__name__") != "torch.utils.data.dataloader":
        return
    record = {**vars(local(caller, "self"))[_RECORD], "rank": positions.rank()}
    record["worker"] = local(caller, "i")
    child = children.Child(
        _worker_name(record), children.Progress.create() if _runtime.has_client() else None
    )
    record["progress"] = child.progress and child.progress.address
    process.__dict__[_RECORD] = record
    _starting[id(process)] = child


def _on_started(arguments: Arguments, _keywords: object, _result: object) -> None:
    if (child := _starting.pop(id(arguments[0]), None)) is not None:
        children.children[arguments[0].pid] = child


def _on_reraised(arguments: Arguments, _keywords: object, exception: BaseException) -> None:
    if reported.IN_TRANSIT in vars(arguments[0]):
        reported.add(exception)


# In a worker.


def _on_worker(_arguments: object, _keywords: object) -> None:
    global progress
    process = sys.modules["multiprocessing.process"].current_process()
    _own.update(vars(process).get(_RECORD, {}), pid=os.getpid(), epochs_begun=0)
    positions.parent_rank = _own.get("rank")
    progress = children.Progress.open(*address) if (address := _own.get("progress")) else None


def _on_epoch(_arguments: object, _keywords: object) -> None:
    if _own and sys._getframe(1).f_code.co_name == "_worker_loop":
        _own["epochs_begun"] += 1


def _on_wrapped(arguments: Arguments, _keywords: object, _result: object) -> None:
    """Whatever is about to be shipped: from `worker_init_fn` and the pin thread too."""
    exception = sys.exc_info()[1]
    # After a failed start, the loop itself fails on each batch, for want of a fetcher.
    if exception is not None and len(failures.frames_of(exception)) > 1:
        caller = sys._getframe().f_back
        failures.report(exception, caller, needs_user_code=False)
        if reported.has(exception):
            arguments[0].__dict__[reported.IN_TRANSIT] = True


# What a stop shows.


def _describe_loader(record: dict[str, Any], position: positions.Position) -> None:
    position.loader, position.epoch = record["name"], record["epoch"]
    position.origin = ("DataLoader built at", record["sites"])


def _read_worker(frame: FrameType, position: positions.Position) -> None:
    position.stage = "start" if local(frame, "watchdog") is None else "wait"
    position.worker, position.seed = local(frame, "worker_id"), local(frame, "seed")
    position.batch = local(frame, "idx")
    _describe_loader(_own, position)
    position.epoch = _own["epoch"] + max(_own["epochs_begun"] - 1, 0)


def _read_iterator(frame: FrameType, position: positions.Position) -> None:
    iterator = local(frame, "self")
    position.stage, position.batch = "wait", iterator._num_yielded
    _describe_loader(vars(iterator)[_RECORD], position)


def _read_pinning(frame: FrameType, position: positions.Position) -> None:
    position.stage = "pin"
    if frame.f_back is not None and frame.f_back.f_code.co_name == "do_one_step":
        position.batch = local(frame.f_back, "idx")


def _worker_name(record: dict[str, Any]) -> str:
    return f"DataLoader worker {record['worker']}"


def _process_name() -> str:
    return _worker_name(_own) if "worker" in _own and _own["pid"] == os.getpid() else ""


def _thread_name(native_id: int) -> str:
    for thread in list(sys.modules["threading"]._active.values()):
        if thread.native_id == native_id:
            target = getattr(getattr(thread, "_target", None), "__name__", "")
            return "pin_memory" if target == "_pin_memory_loop" else ""
    return ""
