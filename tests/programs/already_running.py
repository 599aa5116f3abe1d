"""A job that is started with no debugger. It does what its argument says until told to stop."""

import ctypes
import multiprocessing
import os
import select
import signal
import sys
import threading
import time

import helpers


def finish(index):
    total = 40 + index
    print("total", total, flush=True)  # @finish


def busy():
    running = True
    print("ready", flush=True)
    while running:
        running = bool(running)  # @spin


def blocked_in(wait):
    print("ready", flush=True)
    wait()


def on_a_lock():
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=lambda: (sys.stdin.readline(), lock.release())).start()
    blocked_in(lock.acquire)


def in_a_native_poll():
    # Unlike Python's own, this call would not be retried if it were interrupted.
    watched = (ctypes.c_int * 2)(sys.stdin.fileno(), select.POLLIN)
    blocked_in(lambda: print("poll gave", ctypes.CDLL(None).poll(watched, 1, 600_000)))


def in_a_native_epoll():
    with select.epoll() as poller:
        poller.register(sys.stdin, select.EPOLLIN)
        wait, event = ctypes.CDLL(None).epoll_wait, ctypes.create_string_buffer(16)
        blocked_in(lambda: print("poll gave", wait(poller.fileno(), event, 1, -1)))


def asleep():
    try:
        blocked_in(lambda: time.sleep(600))
    except KeyboardInterrupt:
        print("interrupted")


def holding_registers():
    print("changed", ctypes.CDLL(os.environ["TEST_HELD_REGISTERS"]).hold_registers())


def worker(depth, start_method):
    if depth > 1:
        family(depth - 1, start_method)
    else:
        helpers.wait_at_gate()
    finish(depth)


def family(depth=2, start_method="fork"):
    context = multiprocessing.get_context(start_method)
    child = context.Process(target=worker, args=(depth, "spawn"))
    child.start()
    child.join()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    names = set(globals())
    globals()[sys.argv[1]]()
    finish(0)
    assert set(globals()) == {*names, "names"}
    assert threading.main_thread() is threading.current_thread()
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
