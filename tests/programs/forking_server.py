"""Imports the modules that its arguments name, and then runs each order in a fork of its own.

An order is a line of JSON: a module, a function, its arguments and its keywords.
"""

import atexit
import importlib
import json
import os
import sys
import threading

if __name__ == "__main__":
    for name in sys.argv[1:]:
        importlib.import_module(name)
    print("ready", flush=True)
    while line := sys.stdin.readline():
        module, function, arguments, keywords = json.loads(line)
        if (child := os.fork()) == 0:
            result = getattr(importlib.import_module(module), function)(*arguments, **keywords)
            print(f"\nresult: {json.dumps(result)}", flush=True)
            # As a real exit, but for freeing every module, which is slow.
            threading._shutdown()
            atexit._run_exitfuncs()
            os._exit(0)
        print(f"ended with {os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}", flush=True)
