import signal
import sys

import helpers


def double(number):
    return number * 2  # @double


def decode(index):
    size = 40 + index  # @first
    size = double(size)  # @second
    print(size)  # @last


def stop_by_call(index):
    breakpoint()  # @call


def handler(*_):
    pass


signal.signal(signal.SIGINT, handler)
if sys.argv[1:] == ["one-thread"]:
    helpers.call_on_one_thread(decode, 3)
elif sys.argv[1:] == ["call"]:
    helpers.call_on_new_threads(stop_by_call, 2)
else:
    helpers.call_on_new_threads(decode, 5)
print("same handler:", signal.getsignal(signal.SIGINT) is handler)
print("GIL:", getattr(sys, "_is_gil_enabled", lambda: True)())
