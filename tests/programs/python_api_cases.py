import multiprocessing
import os
import pdb
import sys
import threading

import dapdbg
import helpers


def child(name):
    print(name, flush=True)  # @child


def run_child(method, name):
    process = multiprocessing.get_context(method).Process(target=child, args=(name,))
    process.start()
    process.join()


def options(_):
    dapdbg.log_to(sys.argv[3])
    dapdbg.configure({"python": sys.executable}, subProcess=False, qt="none")
    _, port = dapdbg.listen(0, in_process_debug_adapter=True)
    waiter = threading.Thread(target=dapdbg.wait_for_client)
    waiter.start()
    while waiter.is_alive():
        dapdbg.wait_for_client.cancel()
        waiter.join(0.01)
    print("gave up on port", port, flush=True)
    dapdbg.wait_for_client()
    run_child("fork", "forked")
    run_child("spawn", "spawned")
    dapdbg.configure(subProcess=True)
    run_child("spawn", "followed")


def visit(name):
    return name  # @visit


def tracing(_):
    dapdbg.trace_this_thread(False)
    dapdbg.trace_this_thread(False)
    visit("off")
    other = threading.Thread(target=visit, args=("other",))
    other.start()
    other.join()
    if (pid := os.fork()) == 0:
        visit("forked")
        os._exit(0)
    os.waitpid(pid, 0)
    dapdbg.trace_this_thread(True)
    visit("on")
    dapdbg.trace_this_thread(True)
    dapdbg.trace_this_thread(False)
    visit("off")
    dapdbg.debug_this_thread()
    visit("again")


def fail(name):
    raise KeyError(name)  # @raise


def caught(_):
    asks = {
        "filtered": dapdbg.trigger_exception_handler,
        "forced": lambda: dapdbg.trigger_exception_handler(sys.exc_info(), as_uncaught=False),
        "handled": pdb.post_mortem,
        "traceback": lambda: pdb.post_mortem(sys.exc_info()[2]),
    }
    for name, ask in asks.items():
        try:
            fail(name)
        except KeyError:
            ask()
    try:
        fail("kept")
    except KeyError:
        _, error, traceback = saved = sys.exc_info()
    error.__traceback__ = None
    dapdbg.trigger_exception_handler()
    dapdbg.trigger_exception_handler(KeyError("never raised"), as_uncaught=False)
    dapdbg.trigger_exception_handler(saved, as_uncaught=False)
    pdb.post_mortem(traceback)
    print(error.__traceback__, vars(error))


if __name__ == "__main__":
    helpers.run_in_place(globals()[sys.argv[2]])
