"""One job under the debugger, which runs on between an agent's calls."""

from __future__ import annotations

import queue
import threading
import time
from collections import deque
from collections.abc import Iterable

from dapdbg.client import connections
from dapdbg.client.breakpoints import Breakpoints
from dapdbg.client.catches import Catches
from dapdbg.client.dap import CLOSED, Client, DapError, Event, Json
from dapdbg.client.session import Session

from .places import Place

_KEPT_CHARACTERS = 4000
_KEPT_NOTICES = 20
_TICK_SECONDS = 0.2
#: A wait ends early once a consumer has awaited one sample for this long.
_STUCK_SECONDS = 5.0
_LOOK_SECONDS = 2.5
_ENDING_SECONDS = 5.0


class Job:
    def __init__(self, client: Client, folder: str, *, is_ours: bool) -> None:
        self.client = client
        self.session = Session(client)
        self.breakpoints = Breakpoints(client)
        self.catches = Catches(client)
        #: What relative paths start from.
        self.folder = folder
        #: We started it, so it ends with us.
        self.is_ours = is_ours
        #: How to reach it: by its port, or else by one of its processes.
        self.address, self.pid = "", 0
        #: The body of the latest `stopped` event.
        self.stop: Json = {}
        self.is_stop_new = False
        self._lock = threading.Lock()
        self._output = ""
        self._notices: deque[str] = deque(maxlen=_KEPT_NOTICES)
        self._reported_waits: frozenset[str] = frozenset()
        self._is_closed = threading.Event()
        client.on_event = self._sort

    def set_breakpoints(self, places: Iterable[Place]) -> None:
        """If one cannot be found, they all stay as they were."""
        located = [(place, place.locate(self.folder)) for place in places]
        for point in self.breakpoints:
            self.breakpoints.remove(point)
        for place, location in located:
            self.breakpoints.add(location, condition=place.condition, message=place.log)

    def set_filters(self, changes: dict[str, bool | str]) -> None:
        """`changes` are to the defaults. A text is a condition."""
        wanted = [(self.catches.named(name), change) for name, change in changes.items()]
        self.catches.set_defaults()
        for each, change in wanted:
            if change is False:
                self.catches.turn_off(each)
            else:
                self.catches.turn_on(each, "" if change is True else change)

    def catch_up(self) -> None:
        while not (self.session.ended or self.client.events.empty()):
            self._follow(self.client.events.get())

    def wait(self, seconds: float, cancelled: threading.Event) -> None:
        """Until a stop, the job's end, a loader that is stuck, or the time is up."""
        now = since = time.monotonic()
        end, next_look = now + seconds, now + _LOOK_SECONDS
        waits: frozenset[str] = frozenset()
        while not (self.session.ended or self.is_stop_new or cancelled.is_set()) and now < end:
            try:
                self._follow(self.client.events.get(timeout=min(end - now, _TICK_SECONDS)))
            except queue.Empty:
                pass
            if (now := time.monotonic()) >= next_look and not self.is_stop_new:
                if (latest := self._waits()) != waits:
                    waits, since = latest, now
                elif waits and waits != self._reported_waits and now - since >= _STUCK_SECONDS:
                    self._reported_waits = waits
                    break
                next_look = time.monotonic() + _LOOK_SECONDS
        self.catch_up()

    def stacks(self) -> list[Json]:
        return list(self.client.request("dapdbg/stacks")["processes"])

    def connect_again(self) -> Client:
        """A second connection to the job's adapter."""
        return (
            Client.connect(self.address) if self.address else connections.connect_to_pid(self.pid)
        )

    def take_output(self) -> tuple[str, list[str]]:
        """The end of what the program has printed since the last call, and the debugger's notes."""
        with self._lock:
            taken = self._output, list(self._notices)
            self._output = ""
            self._notices.clear()
        return taken

    def close(self, *, end_job: bool) -> None:
        """Returns once the adapter has gone, which is after the last process of a job of ours."""
        self.client.deadline = time.monotonic() + _ENDING_SECONDS
        self.session.leave(end_job=end_job)
        self._is_closed.wait(_ENDING_SECONDS)
        self.client.close()

    def _waits(self) -> frozenset[str]:
        try:
            threads = (thread for each in self.stacks() for thread in each.get("threads", ()))
        except DapError:
            return frozenset()  # An event says why.
        return frozenset(thread["awaits"] for thread in threads if "awaits" in thread)

    def _follow(self, event: Event) -> None:
        self.session.follow(event)
        if event.name == "stopped":
            self.stop, self.is_stop_new = event.body, True
            if event.body["reason"] == "pause" and self.session.selection is not None:
                self.session.selection.select_users_frame()
        elif event.name == "process":
            self.pid = event.body.get("systemProcessId", 0)
        elif event.name == "breakpoint":
            status = event.body["breakpoint"]
            for point in self.breakpoints.with_ids([status.get("id", 0)]):
                point.take_status(status)
        if self.session.selection is None:
            self.is_stop_new = False

    def _sort(self, event: Event) -> None:
        """On the client's own thread, so that a job that prints for hours takes no memory here."""
        with self._lock:
            if event.name != "output":
                self.client.events.put(event)
            elif event.body.get("category") in ("stdout", "stderr"):
                self._output = (self._output + event.body["output"])[-_KEPT_CHARACTERS:]
            else:
                self._notices.append(event.body["output"][:_KEPT_CHARACTERS].rstrip("\n"))
        if event is CLOSED:
            self._is_closed.set()
