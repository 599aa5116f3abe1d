"""Processes that fork, die and daemonize at awkward times. The argument names a function."""

import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import helpers

fork = multiprocessing.get_context("fork")


def visit(who):
    return who  # @visit


def segfault():
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    ctypes.string_at(0)


def two_workers():
    workers = [fork.Process(target=visit, args=(number,)) for number in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print(sorted(worker.exitcode for worker in workers))


def fork_from_busy_threads():
    def fork_often(_number=0):
        for _ in range(10):
            visit("thread")
            if (pid := os.fork()) == 0:
                visit("child")
                os._exit(7)
            statuses.append(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    statuses = []
    threads = [threading.Thread(target=fork_often) for _ in range(3)]
    for thread in threads:
        thread.start()
    helpers.call_on_one_thread(fork_often)
    for thread in threads:
        thread.join()
    print(statuses.count(7))


def fork_and_return():
    def outlive():
        time.sleep(1.5)
        os.write(1, f"{visit('last')}\n".encode())

    def work():
        if pid := os.fork():
            print(os.waitpid(pid, 0)[1])
        else:
            threading.Thread(target=outlive).start()

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def pool_of_one_task_each():
    with fork.Pool(3, maxtasksperchild=1) as pool:
        print(sum(pool.map(visit, range(20), chunksize=1)))


def daemonize():
    for _ in range(2):
        if os.fork():
            os._exit(0)
        os.setsid()
    os.closerange(0, 1024)
    opened = [os.open(os.devnull, os.O_RDWR) for _ in range(3)]
    helpers.wait_at_gate()
    visit(opened)


def reuse_every_descriptor():
    os.closerange(3, 1024)
    with open("data", "w+") as file:
        for number in range(file.fileno() + 1, 900):
            os.dup2(file.fileno(), number)
        visit("reused")
        for number in range(file.fileno() + 1, 900):
            os.close(number)
        visit("closed")
    print(os.path.getsize("data"))


def clear_environment():
    os.environ.clear()
    two_workers()
    subprocess.run([sys.executable, "-c", "print('child')"], check=True)


def other_children():
    command = ["sh", "-c", "ls /proc/$$/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"]
    subprocess.run(command, close_fds=False, check=True)
    quiet = {name: subprocess.DEVNULL for name in ("stdin", "stdout", "stderr")}
    subprocess.run([sys.executable, __file__, "one_visit"], close_fds=True, check=True, **quiet)


def one_visit():
    visit("only")


def exit_under_threads():
    everyone = threading.Barrier(5)

    def visit_for_ever(_number=0):
        everyone.wait()
        while True:
            visit("daemon")

    for _ in range(3):
        threading.Thread(target=visit_for_ever, daemon=True).start()
    # One endless callback: starting another during finalization can crash CPython by itself.
    native = (visit_for_ever,)
    threading.Thread(target=helpers.call_on_one_thread, args=native, daemon=True).start()
    everyone.wait()
    helpers.wait_at_gate()
    sys.exit(3)


def handle_signals():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGUSR1, lambda *_: sys.exit(5))
    signal.signal(signal.SIGUSR2, time_out)
    try:
        visit("main")
    except TimeoutError:
        print("timed out")
    finally:
        print("cleaned up")


def time_out(_number, _frame):
    raise TimeoutError


def signal_self():
    os.kill(os.getpid(), signal.SIGUSR2)
    time.sleep(60)


globals()[sys.argv[1]]()
