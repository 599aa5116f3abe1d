"""Eight threads make the first call of each of many functions at the same moment."""

import runpy
import sys
import threading

functions = runpy.run_path(sys.argv[1])["functions"]
barrier = threading.Barrier(8)


def call_all():
    for function in functions:
        barrier.wait()
        function()


for _ in range(barrier.parties):
    threading.Thread(target=call_all).start()
