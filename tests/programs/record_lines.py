"""Runs a program under a plain `sys.settrace`, and prints the line events of each thread.

An event is its line, and the line of the event before it in the same frame.
"""

import json
import runpy
import sys
import threading

path = sys.argv[1]
threads = {}
previous = {}


def trace(frame, event, _argument):
    if frame.f_code.co_filename != path:
        return None
    if event == "line":
        events = threads.setdefault(threading.current_thread().name, [])
        events.append((frame.f_lineno, previous.get(frame, 0)))
        previous[frame] = frame.f_lineno
    return trace


threading.settrace(trace)
sys.settrace(trace)
runpy.run_path(path, run_name="__main__")
sys.settrace(None)
print(json.dumps(list(threads.values())))
