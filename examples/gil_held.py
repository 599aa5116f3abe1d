"""A native call that never lets go of the GIL. `kill -USR1` ends the call early."""

import ctypes
import signal
import threading
import time

libc = ctypes.PyDLL(None)  # Unlike CDLL, it keeps the GIL during a call.


def report_progress():
    while True:
        time.sleep(0.1)


def decode(seconds):
    libc.sleep(seconds)  # @sleep
    return "decoded"  # @after


signal.signal(signal.SIGUSR1, lambda *_: None)
for _ in range(2):
    threading.Thread(target=report_progress, daemon=True).start()
print(decode(600))
