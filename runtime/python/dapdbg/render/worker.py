"""A disposable thread, for code that may never return.

It also keeps a look clear of the stopped thread's state in the frameworks, all of which is
thread-local: gradient tapes, dispatch modes, and graphs that are being traced.
"""

from __future__ import annotations

import os
import sys
import time

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

_MOST_CALLS = 1000

# The ids of values on which an abandoned worker is still blocked. Trying one again at every step of
# the program would cost a time-out and a thread each time.
stuck_on: set[int] = set()
os.register_at_fork(after_in_child=stuck_on.clear)


def _real_threads() -> Any:
    """`_thread` as the interpreter has it. gevent and eventlet put greenlets in its place."""
    module = sys.modules["_thread"]
    if type(module.start_new_thread) is type(len):
        return module
    importer: Any = module.__loader__
    module = importer.create_module(module.__spec__)
    importer.exec_module(module)
    return module


class Abandoned(BaseException):
    """Unwinds a worker that nobody waits for any more."""


class Worker:
    """Starts `work(argument)` at once. Raises RuntimeError if no thread can be started."""

    __slots__ = ("_clock", "_done", "_ident", "_interruptible", "_life", "_threads", "_work")

    def __init__(self, work: Callable[[T], None], argument: T) -> None:
        self._work: Callable[[], None] | None = _in_this_context(lambda: work(argument))
        self._ident = 0
        self._clock = 0
        self._interruptible = False
        self._threads = _real_threads()
        self._life = self._threads.allocate_lock()
        self._done = self._threads.allocate_lock()
        self._done.acquire()
        _runtime.start_thread(self._run, runs_program_code=True)

    def wait(self, seconds: float) -> bool:
        """Whether the work ended within that time."""
        if not self._done.acquire(timeout=seconds):
            return False
        self._done.release()
        return True

    def abandon(self, culprit: object) -> None:
        """Ends the work as soon as that is safe, without waiting for it."""
        try:
            _runtime.start_thread(lambda: self._reap(culprit))
        except RuntimeError:
            self._interrupt()

    def _run(self) -> None:
        _runtime.limit_recursion(_MOST_CALLS)
        self._ident = self._threads.get_ident()
        self._clock = time.pthread_getcpuclockid(self._ident)
        try:
            try:
                self._interruptible = True
                if self._work is not None:
                    self._work()
            finally:
                self._interruptible = False
                # Waits for an interrupt in flight: our ident may pass to a thread of the program.
                self._life.acquire()
        except Abandoned:
            pass
        finally:
            self._work = None
            _forget_dummy_thread(self._ident)
            self._done.release()

    def _reap(self, culprit: object) -> None:
        """Interrupts the worker whenever it is seen to keep running.

        A blocked one is left alone. It may be waiting for a lock that the stopped thread holds, and
        the exception would arrive just after `acquire` returned: the lock would never be released.
        """
        stuck_on.add(id(culprit))
        pause, used, busy_pauses = 0.002, self._cpu_time(), 0
        while not self.wait(pause):
            before, used = used, self._cpu_time()
            busy_pauses = busy_pauses + 1 if used != before else 0
            if busy_pauses >= 2:
                self._interrupt()
            pause = min(pause * 1.5, 5.0)
        stuck_on.discard(id(culprit))

    def _cpu_time(self) -> int:
        try:
            return time.clock_gettime_ns(self._clock)
        except OSError:  # The thread has just ended.
            return 0

    def _interrupt(self) -> None:
        if self._life.acquire(blocking=False):
            if self._interruptible:
                _runtime.interrupt_thread(self._ident, Abandoned)
            self._life.release()


def _in_this_context(work: Callable[[], None]) -> Callable[[], None]:
    """Lets `work` see the caller's context variables, such as NumPy's print options."""
    copy_context = getattr(sys.modules.get("_contextvars"), "copy_context", None)
    if copy_context is None:
        return work
    context = copy_context()
    return lambda: context.run(work)


def _forget_dummy_thread(ident: int) -> None:
    """Before 3.13, a `__repr__` that logs leaves its thread in `threading.enumerate()` for good."""
    if sys.version_info < (3, 13):
        getattr(sys.modules.get("threading"), "_active", {}).pop(ident, None)
