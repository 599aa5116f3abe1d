"""Ways to break a session from outside, all on loopback and on processes that the test started."""

import contextlib
import ctypes
import os
import socket
import struct
import threading
from pathlib import Path

from harness.client import PATIENCE

_SO_ATTACH_FILTER = 26
_NOBODY = 65534


def adapter_pid(debug):
    def is_adapter(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/exe").readlink().name == "dapdbg-adapter"

    # `dapdbg --listen` prints its port before it has become the program.
    (pid,) = filter(is_adapter, set(debug.living_processes()) - debug.program_pids())
    return pid


def go_deaf(connection):
    """Drops every packet for this socket, as if its host had lost power."""
    return_nothing = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
    program = struct.pack("HP", 1, ctypes.addressof(return_nothing))
    connection.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)


class Relay:
    """Stands between a port and its callers. Each direction flows while its event is set."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.upstream, self.downstream = threading.Event(), threading.Event()
        #: Our end of each connection to the port.
        self.outgoing = []
        self._incoming = []
        self.resume()
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def silence(self):
        self.upstream.clear()
        self.downstream.clear()

    def resume(self):
        self.upstream.set()
        self.downstream.set()

    def close(self):
        self.resume()
        for each in (self._listener, *self._incoming, *self.outgoing):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                self._incoming.append(caller := self._listener.accept()[0])
                self.outgoing.append(callee := socket.create_connection(("127.0.0.1", port)))
                callee.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32768)
                for route in ((caller, callee, self.upstream), (callee, caller, self.downstream)):
                    threading.Thread(target=_pump, args=route, daemon=True).start()


def _pump(source, sink, flowing):
    with contextlib.suppress(OSError):
        while (data := source.recv(65536), flowing.wait())[0]:
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


_CALL_AS_NOBODY = f"""
import os, socket, sys
os.setuid({_NOBODY})
channel = socket.socket(fileno=0)
for _ in range(int(sys.argv[2])):
    if sys.argv[1].startswith("@"):
        call = socket.socket(socket.AF_UNIX)
        call.connect("\\0" + sys.argv[1][1:])
    else:
        call = socket.socket()
        call.connect(("127.0.0.1", int(sys.argv[1])))
    socket.send_fds(channel, [b"."], [call.fileno()])
"""


def call_as_stranger(debug, address, count=1):
    """Connections that another user has made to a port or a link. It takes root, or sudo."""
    ours, theirs = socket.socketpair()
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    with ours:
        with theirs:
            helper = debug.start(
                *as_root, debug.python, "-c", _CALL_AS_NOBODY, address, count, stdin=theirs
            )
        received = [socket.recv_fds(ours, 1, 1)[1] for _ in range(count)]
    assert helper.finish() == 0, helper.err
    calls = [socket.socket(fileno=descriptor) for (descriptor,) in received]
    for call in calls:
        call.settimeout(PATIENCE)
    return calls


def read_to_end(connection):
    data = b""
    connection.settimeout(PATIENCE)
    with connection, contextlib.suppress(ConnectionResetError):
        while more := connection.recv(65536):
            data += more
    return data
