"""Many workers or callbacks: `crowd.py log|hold|brief|callbacks COUNT`."""

import ctypes
import os
import sys
from collections.abc import Callable

from stopwatch import report, resident_megabytes


def fork(work: Callable[[], object]) -> int:
    if (pid := os.fork()) == 0:
        work()
        os._exit(0)
    return pid


def hold(count: int, work: Callable[[], object] = int) -> None:
    """The workers stay until the benchmark is done, since debugpy drops what it has yet to send."""
    report()
    reading, writing = os.pipe()
    workers = [fork(lambda: (work(), os.read(reading, 1))) for _ in range(count)]
    report()
    os.write(writing, bytes(count))
    for pid in workers:
        os.waitpid(pid, 0)


def log(count: int) -> None:
    def work() -> None:
        for i in range(count):
            i += 1  # @log

    hold(8, work)


def repeat(once: Callable[[], object], count: int) -> None:
    """Reports after a tenth of the work and after all of it."""
    for part in (count // 10, count - count // 10):
        for _ in range(part):
            once()
        report(megabytes=resident_megabytes())


def brief(count: int) -> None:
    repeat(lambda: os.waitpid(fork(int), 0), count)


def callbacks(count: int) -> None:
    libc = ctypes.CDLL(None)
    thread = ctypes.c_ulong()

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    def callback(argument: int | None) -> None:
        if argument:
            raise ValueError(argument)  # @never

    def on_new_thread() -> None:
        libc.pthread_create(ctypes.byref(thread), None, callback, None)
        libc.pthread_join(thread, None)

    repeat(on_new_thread, count)


def last() -> None:
    return  # @last


globals()[sys.argv[1]](int(sys.argv[2]))
last()
