"""crashes.py CASE [ARGUMENT...]: crashes, or blocks, in crashing.cpp."""

import ctypes
import faulthandler
import os
import resource
import signal
import sys
import threading
import time

from helpers import wait_at_gate

PATH = os.environ["TEST_NATIVE_LIBRARY"].replace("libnative", "libcrashing")
native = ctypes.CDLL(PATH)
holding_gil = ctypes.PyDLL(PATH)


class Photo:
    def __init__(self):
        self.path = "café's.jpg"
        self.size = (640, 480)


def load(function, index=7321):
    photo, scale, offset, header, nothing = Photo(), 0.5, -(2**40), b"\xffD8", None
    labels = {"cat": [1, True]}
    function()  # @load
    return lambda: (index, photo, scale, offset, header, nothing, labels)


def crash(name="segfault"):
    load(getattr(native, name))


def with_gil(name="segfault"):
    load(getattr(holding_gil, name))


def nested():
    callback = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: crash())
    native.call_back(callback)


def on_thread(name="segfault"):
    """The process would end well, were the main thread to go on."""
    threading.Thread(target=crash, args=(name,), daemon=True).start()
    time.sleep(1)
    os._exit(0)


def together():
    threading.Thread(target=load, args=(lambda: native.segfault_together(2),)).start()
    load(lambda: native.segfault_together(2))


def then_faulthandler():
    faulthandler.enable()
    crash()


def at_exit():
    class Doomed:
        def __del__(self, segfault=native.segfault):
            segfault()

    sys.doomed = Doomed()


def handled():
    native.handle_own_faults()
    print(native.fault_and_recover(), flush=True)
    wait_at_gate()
    print(native.fault_and_recover())


def caught_signals():
    while sys.stdin.readline():
        with open("/proc/self/status") as status:
            mask = int(status.read().partition("SigCgt:")[2].split()[0], 16)
        print(*sorted(each.name for each in signal.Signals if mask >> each - 1 & 1), flush=True)


def blocked():
    is_done = ctypes.c_int()
    children = []
    signal.signal(signal.SIGCHLD, lambda *_signal: children.append(1))
    spinner = threading.Thread(target=lambda: native.spin(ctypes.byref(is_done)))
    spinner.start()
    error = native.wait_for_input()  # @blocked
    is_done.value = 1
    print("errno", error, "children", len(children), "caught", native.throw_and_catch())


class Photos:
    def __init__(self, name):
        self.name = name
        self.paths = [f"{number}.jpg" for number in range(9000)]

    def __len__(self):
        return 9000

    def __getitem__(self, index):
        import numpy as np

        pixels = np.zeros((3, 4), "float32")
        if index == 7321:
            getattr(native, self.name)()  # @sample
        return pixels.size


def loader(name="segfault"):
    from torch.utils.data import DataLoader

    for _batch in DataLoader(Photos(name), batch_size=50, shuffle=True, num_workers=2):
        pass


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    globals()[sys.argv[1]](*sys.argv[2:])
