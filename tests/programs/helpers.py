"""What the debugged programs share."""

import ctypes
import os
import socket
import sys
from functools import partial

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int)


def _native():
    return ctypes.CDLL(os.environ["TEST_NATIVE_LIBRARY"])


def call_on_one_thread(function, count=1):
    """Calls `function(0)`, `function(1)` and so on, on a thread that C started."""
    _native().call_on_one_thread(_CALLBACK(function), count)


def call_on_new_threads(function, count):
    _native().call_on_new_threads(_CALLBACK(function), count)


def run_in_place(function):
    """Calls `function(0)` where the first argument says: main, native or worker."""
    place = sys.argv[1] if len(sys.argv) > 1 else "main"
    if place == "native":
        call_on_one_thread(function)
    elif place == "worker":
        import multiprocessing

        worker = multiprocessing.get_context("fork").Process(target=function, args=(0,))
        worker.start()
        worker.join()
        sys.exit(worker.exitcode)
    else:
        function(0)


def wait_at_gate():
    """Blocks in native code until the test opens its `gate`."""
    with socket.socket(socket.AF_UNIX) as gate:
        # No bytecode runs between the two, so a thread that has arrived can neither be paused nor
        # run a pending call before it blocks.
        calls = partial(gate.connect, "\0" + os.environ["TEST_GATE"]), partial(gate.recv, 1)
        list(map(partial.__call__, calls))
