"""Tells the session that this process runs without the debugger.

Its own output is the job's, so nothing may be said there. Python 2 runs this file too.
"""

import _socket
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

#: The place of `Undebugged` in `ToAdapter`, in protocol/link/messages.hpp.
_UNDEBUGGED = b"\x01"
_TIMEOUT_SECONDS = 3


def report(text):
    # type: (str) -> None
    """Returns when the adapter has taken it. If the session is gone, there is nobody to tell."""
    link = os.environ["DAPDBG_LINK"]
    token = "" if link.startswith("@") else os.environ.get("DAPDBG_TOKEN", "")
    try:
        connection = _connect(link)
        try:
            message = _UNDEBUGGED + _sized(_encoded(token)) + _sized(_encoded(text))
            connection.sendall(_sized(message))
            # Under --wait-for-client the adapter holds us with heartbeats, until a client hears it.
            while connection.recv(64):
                pass
        finally:
            connection.close()
    except KeyboardInterrupt:
        os._exit(130)  # Here it would end in a fatal error about the site module.
    except (_socket.error, ValueError):
        pass


def _connect(link):
    # type: (str) -> _socket.socket
    if link.startswith("@"):
        family, address = _socket.AF_UNIX, "\0" + link[1:]  # type: tuple[int, Any]
    else:
        host, _, port = link.rpartition(":")
        found = _socket.getaddrinfo(host.strip("[]") or "127.0.0.1", port, 0, _socket.SOCK_STREAM)
        family, address = found[0][0], found[0][-1]
    connection = _socket.socket(family, _socket.SOCK_STREAM)
    try:
        connection.settimeout(_TIMEOUT_SECONDS)
        connection.connect(address)
    except BaseException:
        connection.close()
        raise
    return connection


def _encoded(text):
    # type: (str | bytes) -> bytes
    return text if isinstance(text, bytes) else os.fsencode(text)


def _sized(data):
    # type: (bytes) -> bytes
    return struct.pack(">I", len(data)) + data
