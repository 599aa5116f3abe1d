"""Takes a profile over a connection to an adapter.

Each of these reads the client's events, so the connection must be its own.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from concurrent import futures

from dapdbg.client.dap import CLOSED, Client, Event, Json

from . import chunks, model, report
from .tally import Tally

_MOST_NOTES = 8
_POLL_SECONDS = 0.05
#: While the job runs, with which this process may share a core.
_BETWEEN_CHECKS = 0.25
#: Put among a client's events to end the thread that reads them.
_STOP = Event("stop reading", {})

#: Takes a category, such as `stdout`, and the text.
OnOutput = Callable[[str, str], object]


class Profile:
    """Of the job that an initialized client can reach. It needs no `attach`, and stops nothing."""

    def __init__(
        self, client: Client, token: str | None = None, on_output: OnOutput | None = None
    ) -> None:
        #: Known only to a client that has launched the job.
        self.exit_status: int | None = None
        self._ended = threading.Event()
        self._client = client
        self._token = token or os.environ.get("DAPDBG_TOKEN", "")
        self._on_output = on_output
        self._tally = Tally()
        self._notes: list[str] = []
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, name="profile", daemon=True)

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    def start(self) -> None:
        """Returns once the job's processes are being sampled. Raises DapError."""
        self._client.request("dapdbg/startProfile", token=self._token)
        self._reader.start()

    def wait(
        self,
        seconds: float | None = None,
        batches: int | None = None,
        give_up: Callable[[], bool] = lambda: False,
    ) -> bool:
        """Until the job ends, or a limit is reached. True for a limit."""
        deadline = time.monotonic() + (seconds or float("inf"))
        while not self.has_ended and not give_up():
            with self._lock:
                if time.monotonic() >= deadline or (batches and self._tally.batches >= batches):
                    return True
            self._ended.wait(min(_BETWEEN_CHECKS, max(deadline - time.monotonic(), 0)))
        return False

    def take_live(self) -> model.Live:
        """What has happened since the last call. A report then covers only what follows."""
        with self._lock:
            live = report.live_of(self._tally)
            self._tally = self._tally.continued()
        return live

    def stop(self) -> model.Report:
        """The job runs on."""
        try:
            # Each process sends its last chunk first.
            futures.wait([self._client.send("dapdbg/stopProfile")], timeout=10)
        finally:
            self._client.events.put(_STOP)
        self._reader.join()
        made = report.report_of(self._tally)
        made.notes += self._notes
        made.exit_status = self.exit_status
        return made

    def _read(self) -> None:
        try:
            while (event := self._client.events.get()) is not _STOP and event is not CLOSED:
                self._handle(event.name, event.body)
        finally:
            self._ended.set()

    def _handle(self, name: str, body: Json) -> None:
        if name == "dapdbg/profileChunk":
            chunk = chunks.parse(body)
            with self._lock:
                self._tally.add(chunk)
        elif name == "dapdbg/profileEnded":
            self._ended.set()
        elif name == "exited":
            self.exit_status = body["exitCode"]
        elif name == "output" and body.get("category") in ("console", "important"):
            if len(self._notes) < _MOST_NOTES:
                self._notes.append(body["output"].strip().removeprefix("dapdbg: "))
        elif name == "output" and self._on_output is not None:
            self._on_output(body.get("category", "stdout"), body["output"])


def open_job(
    client: Client, request: str, configuration: Json, give_up: Callable[[], bool] = lambda: False
) -> bool:
    """Sends `launch` or `attach`, as a client that never holds the job. False if it gave up."""
    client.initialize()
    response = client.send(request, **{**configuration, "observeOnly": True})
    while not futures.wait([response], timeout=_POLL_SECONDS).done:
        if give_up() and not futures.wait([response], timeout=0).done:
            return False
    response.result()
    return True
