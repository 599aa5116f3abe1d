import _thread
import json
import sys
import threading

import helpers


def divide(index):
    divisor = index
    return 1 / divisor  # @divide


def handled(index):
    for _ in iter([]):
        pass
    try:
        divide(index)
    except ZeroDivisionError:
        pass
    try:
        json.loads("{")  # @loads
    except ValueError:
        pass
    try:
        {}["key"]  # @lookup
    except KeyError:
        print("handled")


def uncaught(index):
    divide(index)  # @uncaught


def own_hook(index):
    sys.excepthook = lambda *_: print("own hook")
    divide(index)


def in_thread(index):
    thread = threading.Thread(target=divide, args=(index,))
    thread.start()
    thread.join()


def in_raw_thread(index):
    _thread.start_new_thread(divide, (index,))
    helpers.wait_at_gate()


def into_library(index):
    try:
        json.dumps(object(), default=lambda _: divide(index))
    except ZeroDivisionError:
        print("handled")


def group(index):
    try:
        divide(index)
    except ZeroDivisionError as error:
        raise ExceptionGroup("several", [KeyError("a"), OSError("b")]) from error  # noqa: F821


helpers.run_in_place(globals()[sys.argv[2]])
