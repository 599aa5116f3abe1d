"""PyTorch's DataLoader: which loader, epoch and worker. batches.py knows the batch."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.frames import local
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.stdlib import children, handover, queues
from dapdbg._integrations.torch import datasets
from dapdbg._pipeline import failures, journal, names, positions, reported, skipping
from dapdbg._pipeline.datasets import as_index
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._base.frames import Site

_UTILS = "torch.utils.data._utils"

#: A loader's name, where it was built, and its epoch: for each loader, and each of its iterators.
_records = SideTable()
#: For each dataset, its number among those of the loaders of each name, and how many those are.
_dataset_numbers = SideTable()
_dataset_counts: dict[str, int] = {}

#: In a worker: its record, with `worker` and `journal` added.
_own: dict[str, Any] = {}
#: In a worker: pickling a batch, which its queue does on a thread of its own.
_sending = _runtime.Meter("send", "DataLoader", argument=1)
#: The modules whose iterators start workers that we know.
_starters: set[str] = set()
#: The workers that are being started, by the id of their `Process`.
_starting: dict[int, children.Child] = {}


def adapt(integration: Integration) -> None:
    worker_loop = f"{_UTILS}.worker:_worker_loop"
    adapt_workers(integration, "DataLoader", "_MultiProcessingDataLoaderIter", worker_loop)
    integration.need("_BaseDataLoaderIter", fields=("_num_yielded", "_dataset"))
    integration.read("_BaseDataLoaderIter.__next__", _read_iterator, "self")
    integration.read(f"{_UTILS}.pin_memory:pin_memory", _read_pinning)
    pinning = _runtime.Meter("pin", "DataLoader")
    integration.patch(f"{_UTILS}.pin_memory:pin_memory", when=config.is_profiling, meter=pinning)
    pin_loop = f"{_UTILS}.pin_memory:_pin_memory_loop"
    integration.need(f"{pin_loop}.<locals>.do_one_step", variables=("idx",))
    integration.provide(registry.process_names, _process_name)
    integration.provide(registry.thread_names, _thread_name)

    integration.patch("_BaseDataLoaderIter.__init__", "self", "loader", after=_on_iterator)
    integration.patch("_BaseDataLoaderIter._reset", "self", "loader", before=_on_reset)
    integration.patch("_DatasetKind.create_fetcher", before=_on_epoch)
    integration.patch("ExceptionWrapper.__init__", "self", after=_on_wrapped)
    integration.patch("ExceptionWrapper.reraise", "self", failed=_on_reraised)
    integration.patch(
        f"{_UTILS}.signal_handling:_error_if_any_worker_fails",
        failed=lambda *_call: children.poll_dead_children(),
    )
    integration.patch(
        "multiprocessing.process:BaseProcess.start",
        "self",
        before=_on_starting,
        after=_on_started,
        failed=_on_started,
    )


def adapt_workers(integration: Integration, loader: str, iterator: str, worker_loop: str) -> None:
    """The parts that a copy of the loader has its own version of."""
    integration.patch(f"{loader}.__init__", "self", after=_on_built)
    integration.patch(f"{loader}.__iter__", "self", when=_runtime.is_observed, meter=_meter_start)
    integration.need(f"{iterator}.__init__", variables=("self", "i"))
    integration.patch(worker_loop, before=_on_worker)
    integration.read(worker_loop, _read_worker, "watchdog", "worker_id", "seed", "idx")
    _starters.add(integration.module)
    integration.on_undo(lambda: _starters.discard(integration.module))


def is_under_known_worker() -> bool:
    """True in a process that such a worker has forked, too."""
    return bool(_own)


def record_of_iterator(iterator: object) -> dict[str, Any] | None:
    """Each epoch has a new one. None for an iterator that is older than the debugger."""
    record: dict[str, Any] | None = _records.get(iterator)
    return record


def record_of_fetching(fetching: FrameType | None) -> dict[str, Any] | None:
    """The same, given the frame that calls `fetch`."""
    if fetching is not None and fetching.f_code.co_name != "_worker_loop":
        return record_of_iterator(local(fetching, "self"))
    return {**_own, "epoch": _own_epoch()} if "key" in _own else None


def key_of_loader(fetching: FrameType | None) -> str | None:
    """Given the frame that calls `fetch`. It is the same in each epoch, worker and rank."""
    return (record_of_fetching(fetching) or {}).get("key")


def number_in_journal(record: dict[str, Any] | None) -> int:
    """The loaders whose iterators are older than the debugger count as one."""
    return -1 if record is None else int(record["id"])


def describe_pass(fetching: FrameType | None) -> dict[str, Any] | None:
    """Given the same frame: what tells this pass of this worker from all others."""
    if (record := record_of_fetching(fetching)) is None:
        return None
    info = sys.modules[f"{_UTILS}.worker"].get_worker_info() if "worker" in record else None
    facts = {name: record.get(name) for name in ("key", "name", "epoch", "worker", "initial_seed")}
    return {**facts, "seed": info and info.seed}


def meter(record: dict[str, Any] | None, kind: _runtime.Kind) -> _runtime.Meter:
    """For one stage of the epoch that a record is of."""
    argument = 1 if kind in ("sample", "send") else -1
    if record is None:
        return _runtime.Meter(kind, "DataLoader", number_in_journal(None), argument=argument)
    return _runtime.Meter(kind, record["name"], record["id"], record["epoch"], argument)


def skip_key(loader: str | None, index: object) -> str:
    number = as_index(index)
    return f"{loader} {index if number is None else number!r}"


# In the process that owns the loader.


def _on_built(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    record_of(arguments[0], positions.user_sites(sys._getframe().f_back))


def record_of(loader: Any, sites: tuple[Site, ...] = ()) -> dict[str, Any]:
    record: dict[str, Any] | None = _records.get(loader)
    if record is None:
        dataset = datasets.under_subsets(loader.dataset)
        name = f"{type(loader).__name__} of {type(dataset).__name__}"
        if sites:
            name += f" ({os.path.basename(sites[0][1])}:{sites[0][2]})"
        number = _number_of(loader.dataset, name)
        record = {"name": name, "key": f"{name} {number}", "sites": sites, "epoch": -1}
        # The key as the journal has room for it.
        record["id"] = (
            (list(_dataset_counts).index(name) % 0x7FFF << 16) + (number - 1) % 0xFFFF + 1
        )
        _records.set(loader, record)
    return record


def _number_of(dataset: object, name: str) -> int:
    """One line often builds several loaders, and builds one anew over the same dataset."""
    can_refer = type(dataset).__weakrefoffset__
    numbers: dict[str, int] = _dataset_numbers.get(dataset, {})
    if name not in numbers:
        numbers[name] = _dataset_counts[name] = _dataset_counts.get(name, 0) + 1
        if can_refer:
            _dataset_numbers.set(dataset, numbers)
    return numbers[name]


def _meter_start(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Meter:
    record = record_of(arguments[0])
    return meter({**record, "epoch": record["epoch"] + 1}, "start")


def _on_iterator(arguments: _runtime.Arguments, _keywords: object, _result: object) -> None:
    record = record_of(arguments[1])
    record["epoch"] += 1
    skipping.sum_up_at_exit()
    first_seed = sys.modules["torch"].default_generator.initial_seed()
    _records.set(arguments[0], {**record, "initial_seed": first_seed})
    _identify(names.rank())


def _identify(rank: int | None) -> None:
    name = _process_name()
    _runtime.identify_journal(name, _own["worker"] if name else -1, -1 if rank is None else rank)


def _on_reset(arguments: _runtime.Arguments, _keywords: object) -> None:
    """Persistent workers begin a later epoch with the same iterator. Its first is made by now."""
    if _records.get(arguments[0], {"was_reset": True}).get("was_reset"):
        _on_iterator(arguments, None, None)
    _records.get(arguments[0])["was_reset"] = True


def _on_starting(arguments: _runtime.Arguments, _keywords: object) -> None:
    caller = sys._getframe().f_back
    if caller is None or caller.f_globals.get("__name__") not in _starters:
        return
    if (known := _records.get(local(caller, "self"))) is None:
        return  # The iterator is older than the debugger.
    record = {**known, "rank": names.rank(), "worker": local(caller, "i")}
    shared = journal.create_for_child() if _runtime.is_observed() else None
    handover.leave({**record, "journal": shared and shared.address})
    last_work = partial(_last_work, shared, weakref.ref(local(caller, "self")))
    _starting[id(arguments[0])] = children.Child(_worker_name(record), last_work)


def _last_work(shared: journal.ChildJournal | None, iterator: Callable[[], Any]) -> str:
    if shared is None or (work := shared.last_work()) is None:
        return ""
    if work["kind"] not in ("sample", "item") or (number := work["number"]) is None:
        return f"batch {work['batch']}"
    if work["kind"] == "item":
        return f"item {number}"
    position = positions.Position()
    position.dataset = datasets.under_subsets(getattr(iterator(), "_dataset", None))
    position.sample = number
    position.follow_wrappers()
    return position.summary() + (f", {position.source}" if position.source else "")


def _on_started(arguments: _runtime.Arguments, _keywords: object, outcome: object) -> None:
    if (child := _starting.pop(id(arguments[0]), None)) is not None:
        handover.take()
        if not isinstance(outcome, BaseException):
            children.living[arguments[0].pid] = child


def _on_reraised(_arguments: object, _keywords: object, error: BaseException) -> None:
    # Its message has the worker's traceback. The iterator has counted its batch by now.
    received = getattr(local(sys._getframe(1), "self"), "_rcvd_idx", None)
    reported.add_copy(error, received and received - 1)


# In a worker.


def _on_worker(_arguments: object, _keywords: object) -> None:
    _own.update(handover.take() or {}, pid=os.getpid(), epochs_begun=0)
    names.parent_rank = _own.get("rank")
    _identify(names.parent_rank)
    if address := _own.get("journal"):
        _runtime.adopt_journal(*address)
    queues.meter_pickling(_sending)


def _on_epoch(_arguments: object, _keywords: object) -> None:
    if _own and sys._getframe(1).f_code.co_name == "_worker_loop":
        _own["epochs_begun"] += 1
        _sending.become(meter(record_of_fetching(None), "send"))


def _own_epoch() -> int:
    return int(_own["epoch"] + max(_own["epochs_begun"] - 1, 0))


def _on_wrapped(_arguments: object, _keywords: object, _result: object) -> None:
    """Whatever is about to be shipped: from `worker_init_fn` and the pin thread too."""
    exception = sys.exc_info()[1]
    # After a failed start, the loop itself fails on each batch, for want of a fetcher.
    if exception is not None and len(failures.frames_of(exception)) > 1:
        failures.report(exception, sys._getframe().f_back, needs_user_code=False)


# What a stop shows.


def _describe_loader(record: dict[str, Any], position: positions.Position) -> None:
    position.loader, position.epoch = record["name"], record["epoch"]
    position.origin = ("DataLoader built at", record["sites"])


def _read_worker(frame: FrameType, position: positions.Position) -> None:
    position.stage = "start" if local(frame, "watchdog") is None else "wait"
    position.worker, position.seed = local(frame, "worker_id"), local(frame, "seed")
    position.batch = local(frame, "idx")
    _describe_loader(_own, position)
    position.epoch = _own_epoch()


def _read_iterator(frame: FrameType, position: positions.Position) -> None:
    iterator = local(frame, "self")
    position.stage, position.batch = "wait", iterator._num_yielded
    _describe_loader(_records.get(iterator), position)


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
