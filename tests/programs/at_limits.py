"""A job under the limits of a container or a cluster. The first argument names the case."""

import ctypes
import os
import re
import resource
import sys
import threading
import time

from helpers import wait_at_gate

NOBODY = 65534


def status(field):
    with open("/proc/self/status") as file:
        return int(re.search(rf"{field}:\s+(\d+)", file.read())[1])


def work(values):
    return len(values)  # @work


def arenas():
    libc = ctypes.CDLL(None)
    libc.open_memstream.restype = ctypes.c_void_p
    text, size = ctypes.c_char_p(), ctypes.c_size_t()
    stream = ctypes.c_void_p(libc.open_memstream(ctypes.byref(text), ctypes.byref(size)))
    libc.malloc_info(0, stream)
    libc.fclose(stream)
    return text.value.count(b"<heap nr=")


def await_few_threads():
    while status("Threads") > 2:
        time.sleep(0.01)


def fail_to_allocate():
    try:
        bytearray(1 << 60)
    except MemoryError:
        return "refused"


def address_space():
    print(status("VmSize") >> 10, flush=True)
    work([1, 2, 3])
    if os.fork() == 0:
        work([4])
        print(arenas(), fail_to_allocate(), flush=True)
        os._exit(0)
    os.wait()
    await_few_threads()
    print(arenas(), flush=True)
    together = threading.Barrier(3, timeout=60)
    threads = [threading.Thread(target=together.wait) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(arenas(), flush=True)
    work([5, 6])
    print(fail_to_allocate())


def use_up_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    kept = []
    try:
        while True:
            kept.append(os.open(os.devnull, os.O_RDONLY))
    except OSError:
        return kept


def read_with_no_descriptor():
    from dapdbg import _runtime

    with open(__file__, "rb") as file:
        expected = file.read()
    events = []
    sys.addaudithook(lambda event, _arguments: events.append(event))
    use_up_descriptors()
    events.clear()
    assert all(_runtime.read_file(__file__) == expected for _ in range(200))
    assert f"Tgid:\t{os.getpid()}\n".encode() in _runtime.read_file("/proc/self/status")
    for path in ("/nowhere", "/", "a\0b"):
        try:
            _runtime.read_file(path)
        except (OSError, ValueError) as error:
            print(type(error).__name__)
    try:
        os.waitpid(-1, os.WNOHANG | 0x40000000)  # __WALL
    except ChildProcessError:
        print("no children", events, sys.stdin.readline().strip())


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, ((status("VmSize") << 10) + (20 << 20), -1))


def use_up_memory(sizes, kept=None):
    for size in sizes:
        try:
            while True:
                kept = (kept, bytes(size))
        except MemoryError:
            pass
    return kept


def no_memory():
    """Python's allocator keeps the free blocks of each small size apart, so each is used up."""
    values = [1, 2, 3]
    for_cpython = bytes(40)  # 3.12 needs a block of this size to monitor a function at all.
    limit_memory()
    kept = use_up_memory([1 << 16, 1 << 10, *range(512, 0, -8)])
    del for_cpython
    work(values)
    del kept
    print("done")


def no_reserve():
    """Each new function draws on the reserve, and the program then takes that memory too."""
    functions = [eval(compile("lambda: 0", f"file{n}.py", "eval")) for n in range(200)]
    small_objects = [bytes(size) for size in range(200) for _ in range(400)]
    limit_memory()
    del small_objects[::2]  # The program itself can go on, in these blocks.
    kept = None
    for function in functions:
        kept = use_up_memory((1 << 16, 1 << 10), kept)
        function()
    work([1])
    del kept
    work([2])
    print("done")


def forbid_threads():
    """The limit does not bind root."""
    if os.geteuid() == 0:
        os.setuid(NOBODY)
    resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))


def no_threads():
    work([0])
    forbid_threads()
    wait_at_gate()
    return later([1])


def later(values):
    return values  # @later


def in_a_fork(function, *arguments):
    if os.fork() == 0:
        function(*arguments)
        os._exit(0)
    os.wait()


def fork_without_room():
    """The child has no address space for a thread, however few processes there are."""
    resource.setrlimit(resource.RLIMIT_AS, ((status("VmSize") << 10) + (400 << 10), -1))
    in_a_fork(work, [1])
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    print("forked", flush=True)
    wait_at_gate()


def fork_without_descriptors():
    work([0])
    use_up_descriptors()
    in_a_fork(work, [1])


def drop_root():
    work([0])
    os.setuid(NOBODY)
    in_a_fork(in_a_fork, work, [os.getuid()])


def adopt():
    if "listen" in sys.argv:
        import dapdbg

        print("listening on {}:{}".format(*dapdbg.listen(0)), file=sys.stderr, flush=True)
        dapdbg.wait_for_client()
    try:
        os.wait()
    except ChildProcessError:
        print("no children")
    work([os.getpid() == 1])


globals()[sys.argv[1]]()
