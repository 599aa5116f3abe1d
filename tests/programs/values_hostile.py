"""Objects whose `__repr__` does its worst."""

import _thread
import sys
import threading
import time
import weakref

import helpers

lock = threading.Lock()


class Spins:
    def __repr__(self):
        while True:
            try:
                sum(range(100))
            except Exception:
                pass


class Polls:
    def __repr__(self):
        while True:
            time.sleep(0.001)


class Locks:
    def __repr__(self):
        lock.acquire()
        try:
            return "Locks()"
        finally:
            lock.release()


class Raises:
    def __repr__(self):
        raise ValueError("no\nway")


class Exits:
    def __repr__(self):
        sys.exit(3)


class Recurses:
    def __repr__(self):
        return repr(self)


class Floods:
    def __repr__(self):
        return "x" * 100_000_000


class Garbles:
    def __repr__(self):
        threading.current_thread()
        return "\x1b[2J\udc80\n  next"  # @in-repr


class Witness:
    pass


def wait_for_threads(count):
    while _thread._count() > count:
        time.sleep(0.01)


def look():
    first = 1
    raises, exits, garbles = Raises(), Exits(), Garbles()
    spins, locks = Spins(), Locks()
    mixed = [1, Polls(), 3]
    witness = Witness()
    last = [2]
    return weakref.ref(witness)  # @look


def look_at_slow_ones():
    recurses, floods = Recurses(), Floods()
    crowd = [Spins() for _ in range(200)] + [range(3)]
    return  # @slow


def work(_):
    sys.setrecursionlimit(10**8)
    threading.current_thread()
    threads = threading.enumerate()
    with lock:
        witness = look()
        print("others freed:", witness() is None)
    look_at_slow_ones()
    wait_for_threads(0)
    print("lock free:", not lock.locked(), "same threads:", threading.enumerate() == threads)


helpers.run_in_place(work)
