"""Keeps a stop in one rank from timing out the collectives of the others.

gloo fixes a collective's time-out when it starts, which is usually before another rank stops. So
while a client is attached the time-out is lifted, and a thread of ours enforces it, less the stops.
"""

from __future__ import annotations

import _thread
import contextlib
import json
import os
import sys
import threading
import time
from datetime import timedelta
from typing import Any

from dapdbg import _runtime
from dapdbg._base.frames import read_locals
from dapdbg._pipeline import pauses
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

_LIFTED = timedelta(days=20)
_CHECK_SECONDS = 0.5
#: A tag that nothing sends with.
_SILENT_TAG = 0x7DAB_DB60


def adapt(integration: Integration) -> None:
    integration.need("_World", fields=("pg_map", "pg_names"))
    integration.need("_world")
    integration.need("get_rank")
    watchdog = Watchdog(integration)

    def follow(*_call: object) -> None:
        watchdog.follow_client()

    # Every way of making a group ends here.
    integration.patch("_new_process_group_helper", after=follow)
    for name in filter(integration.has, ("set_timeout", "_set_pg_timeout")):
        integration.patch(name, after=follow)
    integration.provide(registry.on_fork, watchdog.begin)
    integration.provide(registry.on_evaluation, watchdog.begin_evaluation)
    integration.provide(registry.after_evaluation, watchdog.end_evaluation)
    integration.follow_config(watchdog.follow_client)
    integration.on_undo(watchdog.finish)


class Watchdog:
    def __init__(self, integration: Integration) -> None:
        self._integration = integration
        self._c10d: Any = sys.modules[integration.module]
        self.begin(is_forked=False)

    def begin(self, *, is_forked: bool = True) -> None:
        self._lock = threading.RLock()
        self._is_running = False
        #: The process that may use the groups. A fork copies them without their threads.
        self._owner = None if is_forked and self._c10d._world.pg_map else os.getpid()
        #: The time-out that the program chose, by the name of each group in which it is lifted.
        self._timeouts: dict[str, timedelta] = {}
        #: When each unfinished collective was first seen, on a clock that leaves out stops.
        self._first_seen: dict[int, float] = {}
        #: How many collectives had been issued when each thread's evaluation began.
        self._evaluations: dict[int, int] = {}

    def finish(self) -> None:
        """Puts the time-outs back, and ends the thread.

        A thread that came back from PyTorch's native code during finalization would abort.
        """
        with self._lock:
            if self._is_active():
                self._owner = None
                if self._timeouts:
                    self._set_timeouts(lifted=False)

    def follow_client(self) -> None:
        if not self._is_active():
            return
        if config.is_job_stopped() and self._uses("nccl"):
            pauses.tell(
                "NCCL's time-out keeps running during a stop, and then aborts the job. For a long "
                "stop, give init_process_group a larger `timeout`, and raise "
                "TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC.",
                once="nccl",
            )
        with self._lock:
            self._set_timeouts(lifted=_runtime.has_client() and self._is_active())
            if self._timeouts and not self._is_running:
                _runtime.start_thread(self._run)
                self._is_running = True

    def begin_evaluation(self) -> None:
        if self._is_active():
            self._evaluations[_thread.get_ident()] = self._collectives_issued()

    def end_evaluation(self) -> None:
        self._check_evaluations()
        self._evaluations.pop(_thread.get_ident(), None)

    def _is_active(self) -> bool:
        return self._owner == os.getpid()

    def _uses(self, backend: str) -> bool:
        return any(backend in str(name) for name, _ in list(self._c10d._world.pg_map.values()))

    def _gloo_backends(self) -> dict[str, Any]:
        found = {}
        for group, name in list(self._c10d._world.pg_names.items()):
            cpu = sys.modules["torch"].device("cpu")  # Not while torch is being imported.
            with contextlib.suppress(RuntimeError):  # It has no backend for the CPU.
                if (backend := group._get_backend(cpu)).name() == "gloo":
                    found[name] = _unwrapped(backend)
        return found

    def _set_timeouts(self, *, lifted: bool) -> None:
        backends = self._gloo_backends()
        self._timeouts = {name: self._timeouts[name] for name in backends.keys() & self._timeouts}
        if lifted and backends and not _has_recorder():
            pauses.tell(
                "gloo's time-out keeps running during a stop, since this PyTorch records no "
                "collectives. For a long stop, give init_process_group a larger `timeout`.",
                once="gloo",
            )
            return
        for name, backend in backends.items():
            present = backend.options._timeout
            if lifted and present != _LIFTED:
                self._timeouts[name] = present
                backend._set_default_timeout(_LIFTED)
            elif not lifted and present == _LIFTED and name in self._timeouts:
                backend._set_default_timeout(self._timeouts[name])

    def _run(self) -> None:
        """If this thread fails, nothing enforces the time-outs, so they are put back."""
        try:
            self._watch()
        except BaseException as error:
            self._integration.fail(error)

    def _watch(self) -> None:
        while True:
            time.sleep(_CHECK_SECONDS)
            with self._lock:
                if not self._is_active():
                    return
                # The program may have set another time-out.
                self._set_timeouts(lifted=_runtime.has_client())
                self._enforce_timeouts()
                # A collective that began with its time-out lifted needs us after the client left.
                if not self._timeouts or not (_runtime.has_client() or self._first_seen):
                    self._is_running = False
                    return
            self._check_evaluations()

    def _enforce_timeouts(self) -> None:
        now = time.monotonic() - config.seconds_stopped()
        earlier, self._first_seen = self._first_seen, {}
        for entry in _unfinished_operations() if self._timeouts else ():
            if entry["is_p2p"]:
                _warn_of_transfer(entry)
                continue
            group = entry["process_group"][0]
            if group not in self._timeouts or _has_own_timeout(entry):
                continue
            since = self._first_seen[entry["record_id"]] = earlier.get(entry["record_id"], now)
            if now - since > self._timeouts[group].total_seconds():
                self._time_out(group, entry["profiling_name"])

    def _time_out(self, group: str, operation: str) -> None:
        """A receive that times out makes gloo fail all that is pending, as the collective would."""
        seconds = self._timeouts.pop(group).total_seconds()
        if (backend := self._gloo_backends().get(group)) is None:
            return
        pauses.tell(f"{operation} timed out after {seconds:g} s, not counting stops.")
        backend._set_default_timeout(timedelta(seconds=seconds))
        nothing = sys.modules["torch"].empty(1, device="cpu")
        with contextlib.suppress(RuntimeError):
            peer = (backend.rank() + 1) % backend.size()
            backend.recv([nothing], peer, _SILENT_TAG).wait(timedelta(milliseconds=1))

    def _collectives_issued(self) -> int:
        issued = 0
        for group in list(self._c10d._world.pg_names):
            with contextlib.suppress(RuntimeError):  # Its backend does not count them.
                issued += group._get_sequence_number_for_group() if group.size() > 1 else 0
        return issued

    def _check_evaluations(self) -> None:
        for thread, before in list(self._evaluations.items()):
            if self._collectives_issued() > before and self._evaluations.pop(thread, -1) >= 0:
                pauses.tell(
                    f"this evaluation issued a collective on rank {self._c10d.get_rank()} alone. "
                    "It waits for the other ranks, or pairs with the wrong call of theirs. "
                    "`%all EXPRESSION` evaluates on every rank."
                )


def _unwrapped(backend: Any) -> Any:
    """`TORCH_DISTRIBUTED_DEBUG=DETAIL` checks each collective first, on a group of its own."""
    if not hasattr(backend, "wrapped_pg"):
        return backend
    if config.is_job_stopped():
        pauses.tell(
            "with TORCH_DISTRIBUTED_DEBUG=DETAIL, the check before each collective times out "
            "during a stop too. For a long stop, give init_process_group a larger `timeout`.",
            once="gloo detail",
        )
    return backend.wrapped_pg


def _has_recorder() -> bool:
    """Whether the flight recorder covers gloo and is on, as it is by default from PyTorch 2.9."""
    size = os.environ.get("TORCH_FR_BUFFER_SIZE", os.environ.get("TORCH_NCCL_TRACE_BUFFER_SIZE"))
    return size != "0" and bool(sys.modules["torch"].__version__ >= (2, 9))


def _has_own_timeout(entry: dict[str, Any]) -> bool:
    """Only a barrier can be given one. The record does not say, but the waiting frame does."""
    return entry["profiling_name"].endswith("barrier") and any(
        frame.f_code.co_name == "barrier" and read_locals(frame).get("timeout") is not None
        for thread, _ in _runtime.threads()
        for frame in _runtime.frames(thread)
    )


def _warn_of_transfer(entry: dict[str, Any]) -> None:
    """A `send` or `recv` has the time-out that its group connected with, which nothing can lift."""
    if config.is_job_stopped():
        pauses.tell(
            f"{entry['profiling_name']} is under way, and its time-out keeps running during a "
            "stop. For a long stop, give init_process_group or new_group a larger `timeout`.",
            once="gloo transfer",
        )


def _unfinished_operations() -> list[dict[str, Any]]:
    record = json.loads(sys.modules["torch"]._C._distributed_c10d._dump_fr_trace_json(True, True))
    return list(record.get("entries", ()))
