"""night_cases.py CASE [ARGUMENT...]: ways for a job to fail, or nearly to, with no library."""

import concurrent.futures
import contextlib
import ctypes
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from helpers import wait_at_gate

forks = multiprocessing.get_context("fork")


def decode(number):
    path, nested = f"photos/{number}.jpg", {"a": {"b": {"c": {"d": number}}}}
    if number == 37:
        raise ValueError(f"cannot decode {path}")  # @decode
    return len(nested)


def uncaught():
    print("out", flush=True)
    print("err", file=sys.stderr)
    decode(37)


def succeeds():
    with contextlib.suppress(ValueError):
        decode(37)
    with forks.Pool(2) as pool:
        print(sum(pool.map(decode, range(30))))


def exits(status):
    sys.exit(int(status))


def exits_for_error():
    try:
        decode(37)
    except ValueError as error:
        sys.exit(f"giving up: {error}")


def wraps():
    try:
        decode(37)
    except ValueError as error:
        raise RuntimeError("a photo is bad") from error


def pool(method="fork"):
    context = multiprocessing.get_context(method)
    started = context.Barrier(3)  # Or one worker could fail before the other has run at all.
    with context.Pool(2, started.wait) as workers:
        started.wait()
        workers.map(decode, range(100))


def forks_and_fails():
    def report():
        started.value = 1
        while Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[0] != "S":
            time.sleep(0.01)
        print("the parent waits", flush=True)
        threading.Event().wait()

    wait_at_gate()
    started = forks.RawValue("b")
    forks.Process(target=report, daemon=True).start()
    while not started.value:  # It spins, so that it next sleeps at the failure.
        pass
    decode(37)


def executor():
    with concurrent.futures.ProcessPoolExecutor(2, forks) as workers:
        list(workers.map(decode, range(100)))


def threads():
    with concurrent.futures.ThreadPoolExecutor(2) as workers:
        list(workers.map(decode, range(100)))


def flaky(number):
    if number % 3 == 1:
        raise KeyError(number)  # @key
    return 1 // (number % 3)  # @divide


def survives(count, then=""):
    with concurrent.futures.ThreadPoolExecutor(1) as workers:
        print(sum(bool(workers.submit(flaky, it).exception()) for it in range(int(count))))
    if then:
        globals()[then]()


def die(number):
    if number == 37:
        os.kill(os.getpid(), signal.SIGKILL)


def killed_worker():
    with concurrent.futures.ProcessPoolExecutor(2, forks) as workers:
        list(workers.map(die, range(100)))


def exiting_worker():
    with concurrent.futures.ProcessPoolExecutor(2, forks) as workers:
        list(workers.map(leave, range(100)))


def leave(number):
    if number == 37:
        os._exit(3)


def kills_children():
    """Each is ended on purpose, once it has joined."""
    for end in (subprocess.Popen.kill, lambda child: os.killpg(child.pid, signal.SIGKILL)):
        command = [sys.executable, "-c", "print(flush=True); input()"]
        with subprocess.Popen(command, stdin=-1, stdout=-1, start_new_session=True) as child:
            child.stdout.readline()
            end(child)
            child.wait()


def lost_task():
    """A `Pool` replaces its killed worker, and waits for the task for ever."""
    with forks.Pool(2) as workers:
        workers.map(die, range(100))


def crashes(name):
    library = ctypes.CDLL(os.environ["TEST_NATIVE_LIBRARY"].replace("libnative", "libcrashing"))
    getattr(library, name)()  # @crash


def unguarded_children(count):
    """How many begin with no handler for a crash."""
    action, unguarded = (ctypes.c_ulong * 32)(), 0
    for _ in range(int(count)):
        if os.fork() == 0:
            ctypes.CDLL(None).sigaction(signal.SIGSEGV, None, action)
            os._exit(action[0] == 0)
        unguarded += os.wait()[1] != 0
    print(unguarded)


def hold(number):
    path = f"photos/{number}.jpg"
    wait_at_gate()  # @hold
    return path


def holds(then=""):
    hold(37)
    if then:
        globals()[then]()


def waits():
    with forks.Pool(1) as workers:
        print(workers.apply(hold, [37]))


def works(seconds):
    """It moves first by its stack alone, and then by its tasks, beside one that lasts."""
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        time.sleep(0.3)
        time.sleep(0.3)
    with concurrent.futures.ThreadPoolExecutor(2) as workers:
        monitor = workers.submit(time.sleep, float(seconds))
        while not monitor.done():
            workers.submit(time.sleep, 0.01).result()


def all_fail(count):
    with concurrent.futures.ProcessPoolExecutor(1, forks) as workers:
        futures = [workers.submit(reject, number) for number in range(int(count))]
    futures[0].result()


def reject(number):
    raise ValueError(f"bad row {number}.")  # @reject


def calls_record(case, *arguments):
    import dapdbg

    dapdbg.record("night")
    globals()[case](*arguments)


def no_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    with contextlib.suppress(OSError):
        while True:
            os.open(os.devnull, os.O_RDONLY)
    decode(37)


class Sleeps:
    def __repr__(self):
        threading.Event().wait()


class Spins:
    def __repr__(self):
        while True:
            pass


class Exits:
    def __repr__(self):
        sys.exit(7)


def bad_repr(*names):
    before, odd, after = 1, [globals()[name]() for name in names], 2
    raise ValueError(before + len(odd) + after)  # @bad-repr


def fail_together(number):
    rows = [list(range(10)) for _ in range(10)]
    barrier.wait()
    raise ValueError(f"worker {number} of {len(rows)}")  # @together


def crowd(count):
    global barrier
    barrier = forks.Barrier(int(count))
    with forks.Pool(int(count)) as workers:
        workers.map(fail_together, range(int(count)), 1)


def huge():
    import numpy

    noise = numpy.random.default_rng(0)
    small, large = numpy.arange(6).reshape(2, 3), noise.random(4_000_000)
    arrays = [noise.random(20_000) for _ in range(100)]
    text, rows = "x" * 50_000_000, [{key: str(key) for key in range(100)} for _ in range(1000)]
    raise ValueError(len([small, large, arrays, text, rows]))


class Client:
    def __init__(self, host, api_key):
        self.host, self.api_key = host, api_key

    def __repr__(self):
        return f"Client(host={self.host!r}, api_key={self.api_key!r})"


def secrets(*_flags):
    """Each value that must not be recorded has "hunter" in it."""
    password, copy = "hunter2-literal", "hunt" + "er2-literal"
    options = {"lr": 0.1, "accessToken": "hunter" + str(3**20), "deep": [{"secret": b"hunter"}]}
    client = Client("store", "hunter" + "4" * 9)
    url = "postgres://me:hunter5-in-url@db/photos"
    environment, copied, region = os.environ, dict(os.environ), os.environ["TEST_REGION"]
    eos_token, tokens, missing_token = "</s>", ["a", "b"], None
    raise PermissionError(f"refused {os.environ['TEST_TOKEN']} of {len(locals())}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
