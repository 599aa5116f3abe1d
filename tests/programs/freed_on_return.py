"""Says whether a function's locals go when it returns, with idle threads around."""

import threading
import time
import weakref

from helpers import wait_at_gate


class Witness:
    pass


def hold():
    witness = Witness()
    wait_at_gate()
    # One of these gets the identity of a thread of the debugger's that has ended.
    for _ in range(16):
        threading.Thread(target=time.sleep, args=(1000,), daemon=True).start()
    return weakref.ref(witness)


def unused():
    return  # @unused


print("freed:", hold()() is None)
