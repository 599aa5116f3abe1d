"""A blocking client for the Debug Adapter Protocol."""

from __future__ import annotations

import itertools
import json
import os
import queue
import socket
import threading
import time
from collections.abc import Callable, Mapping
from concurrent import futures
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
#: Each answers one of the adapter's own requests, such as runInTerminal.
Handlers = Mapping[str, Callable[[Json], Json]]


class DapError(Exception):
    """A request failed. The text is meant for the user, but may quote the debugged program."""


class Disconnected(DapError):
    def __init__(self) -> None:
        super().__init__("the connection to the debug adapter has closed")


@dataclass(frozen=True)
class Event:
    name: str
    body: Json


#: The last event of every connection. No adapter sends it.
CLOSED = Event("closed", {})


class Client:
    """One connection to an adapter.

    A thread reads it at all times, so a user who thinks at the prompt never backs the adapter up.
    `handlers` run on that thread.
    """

    def __init__(self, connection: socket.socket, handlers: Handlers | None = None) -> None:
        self.events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        #: Runs on the reading thread.
        self.on_event: Callable[[Event], None] = self.events.put
        self.capabilities: Json = {}
        #: On `time.monotonic`'s clock. A `request` that is unanswered by then is cancelled.
        self.deadline: float | None = None
        self._connection = connection
        self._handlers = handlers or {}
        self._sequence = itertools.count(1)
        self._pending: dict[int, Future[Json]] = {}
        self._closed = False
        self._sending = threading.Lock()
        threading.Thread(target=self._read, name="DAP reader", daemon=True).start()

    @classmethod
    def connect(cls, address: str) -> Client:
        """Connects to `PORT`, `HOST:PORT` or `[IPV6]:PORT`."""
        host, _, port = address.rpartition(":")
        host = host.strip("[]") or "127.0.0.1"
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise DapError(f"{address!r} is not a port or HOST:PORT")
        try:
            connection = socket.create_connection((host, int(port)), timeout=10)
        except (OSError, UnicodeError) as error:
            raise DapError(
                f"cannot connect to {host}:{port}: {getattr(error, 'strerror', None) or error}. "
                f"Was the job started with `dapdbg --listen {port}`?"
            ) from None
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return cls(connection)

    def initialize(self) -> None:
        self.capabilities = self.request(
            "initialize",
            clientID="dapdbg-terminal",
            adapterID="dapdbg",
            pathFormat="path",
            linesStartAt1=True,
            columnsStartAt1=True,
            supportsRunInTerminalRequest="runInTerminal" in self._handlers,
        )

    def request(self, command: str, /, **arguments: object) -> Json:
        """Returns the response's body, or raises DapError. Ctrl-C cancels the request."""
        number, response = self._send_request(command, arguments)
        try:
            return response.result(self.deadline and self.deadline - time.monotonic())
        except futures.TimeoutError:
            self._cancel(number)
            raise DapError(f"`{command}` got no answer in time, and was cancelled") from None
        except KeyboardInterrupt:
            self._cancel(number)
            raise

    def send(self, command: str, /, **arguments: object) -> Future[Json]:
        """Like `request`, without waiting."""
        return self._send_request(command, arguments)[1]

    def close(self) -> None:
        try:
            self._connection.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # The adapter was first.
        self._connection.close()

    def abandon(self) -> None:
        """In a forked child: closes its copy of the connection, which stays open for the parent."""
        if (descriptor := self._connection.detach()) >= 0:
            os.close(descriptor)

    def _cancel(self, number: int) -> None:
        if self.capabilities.get("supportsCancelRequest"):
            self.send("cancel", requestId=number)

    def _send_request(self, command: str, arguments: Json) -> tuple[int, Future[Json]]:
        response: Future[Json] = Future()
        with self._sending:
            number = next(self._sequence)
            if self._closed:
                response.set_exception(Disconnected())
            else:
                self._pending[number] = response
                self._write(seq=number, type="request", command=command, arguments=arguments)
        return number, response

    def _write(self, **message: object) -> None:
        body = json.dumps(message).encode()
        try:
            self._connection.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        except OSError:
            pass  # The reader sees the end too, and fails whatever is pending.

    def _read(self) -> None:
        try:
            with self._connection.makefile("rb") as stream:
                length = 0
                for header in stream:
                    name, _, value = header.partition(b":")
                    if name.lower() == b"content-length":
                        length = int(value)
                    elif not header.strip():
                        self._dispatch(json.loads(stream.read(length)))
                    elif not value:
                        break
        except (OSError, ValueError, KeyError):
            pass  # A broken connection, or a peer that does not speak DAP: the same to the caller.
        finally:
            with self._sending:
                self._closed = True
            for response in self._pending.values():
                response.set_exception(Disconnected())
            self.on_event(CLOSED)

    def _dispatch(self, message: Json) -> None:
        body = message.get("body") or {}
        if message["type"] == "event":
            self.on_event(Event(message["event"], body))
        elif message["type"] == "request":
            self._answer(message)
        elif response := self._pending.pop(message["request_seq"], None):
            if message["success"]:
                response.set_result(body)
            else:
                response.set_exception(DapError(message.get("message", "the request failed")))

    def _answer(self, request: Json) -> None:
        command = request["command"]
        try:
            if command not in self._handlers:
                raise DapError(f"this client does not support {command}")
            outcome = {"success": True, "body": self._handlers[command](request["arguments"])}
        except DapError as error:
            outcome = {"success": False, "message": str(error)}
        with self._sending:
            self._write(
                seq=next(self._sequence),
                type="response",
                request_seq=request["seq"],
                command=command,
                **outcome,
            )
