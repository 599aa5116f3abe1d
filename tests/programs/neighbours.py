"""Odd places for a hit, and tools that want the same hooks. The argument names a function."""

import ctypes
import os
import signal
import sys
import threading

import helpers


def visit(who):
    return who  # @visit


def descend(depth, then):
    return descend(depth - 1, then) if depth else then()


def odd_places():
    class Mortal:
        def __del__(self):
            visit("del")

    sys.path.insert(0, os.getcwd())
    __import__("imported")
    Mortal()
    signal.signal(signal.SIGUSR1, lambda *_: visit("handler"))
    signal.raise_signal(signal.SIGUSR1)
    print(deepest_visit())


def deepest_visit(depth=0):
    try:
        return deepest_visit(depth + 1)
    except RecursionError:
        visit("deepest")
        return depth


def recurse():
    def go(depth):
        print(descend(depth, lambda: visit(depth)))

    sys.setrecursionlimit(100_000)
    go(90_000)
    threading.stack_size(256 * 1024)
    thread = threading.Thread(target=go, args=(50_000,))
    thread.start()
    thread.join()


def profile_and_cover():
    import cProfile
    import pstats

    import coverage

    with cProfile.Profile() as profile:
        descend(5, lambda: visit("profiled"))
    calls = pstats.Stats(profile).stats.items()
    print(sorted((place[2], counts[1]) for place, counts in calls))

    for core in ["ctrace", "pytrace", *(["sysmon"] if sys.version_info >= (3, 12) else [])]:
        os.environ["COVERAGE_CORE"] = core
        measure = coverage.Coverage(data_file=None, include=[__file__])
        measure.start()
        descend(5, lambda core=core: visit(core))
        measure.stop()
        print(sorted(measure.get_data().lines(__file__)))


def switch_greenlets():
    from gevent import monkey

    monkey.patch_all()
    import gevent.queue

    queue = gevent.queue.Queue()

    def consume():
        for _ in range(2):
            who = queue.get()
            print(who)  # @resumed

    def produce():
        for who in ("shallow", "deep"):
            gevent.sleep(0)
            descend(30_000 if who == "deep" else 0, lambda who=who: hand_over(who))

    def hand_over(who):
        queue.put(visit(who))
        gevent.sleep(0)

    sys.setrecursionlimit(100_000)
    gevent.joinall([gevent.spawn(consume), gevent.spawn(produce)], raise_error=True)


def subinterpreters():
    module = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
    legacy = {"config": "legacy"} if sys.version_info >= (3, 13) else {"isolated": False}
    for options in ({}, legacy):
        interpreter = module.create(**options)
        module.run_string(interpreter, "import os; print('sub', flush=True)")
        module.destroy(interpreter)
    visit("main")


def take_the_hook():
    if sys.version_info >= (3, 12):
        for tool in range(6):
            sys.monitoring.free_tool_id(tool)
    else:
        api = ctypes.pythonapi
        api.PyInterpreterState_Get.restype = ctypes.c_void_p
        interpreter = ctypes.c_void_p(api.PyInterpreterState_Get())
        api._PyInterpreterState_SetEvalFrameFunc(interpreter, api._PyEval_EvalFrameDefault)
    helpers.wait_at_gate()


def frameworks():
    for name in sys.argv[2:]:
        __import__(name)
    import tensorflow as tf
    import torch

    def decode(value):
        return visit("tensorflow") and value

    data = tf.data.Dataset.range(1).map(lambda value: tf.py_function(decode, [value], tf.int64))
    print([int(each) for each in data])

    with torch.profiler.profile(with_stack=True) as profile:
        torch.ones(2).add(len(visit("profiled")))
    names = [event.name for event in profile.events()]
    print("aten::add" in names, any(name.endswith(": visit") for name in names))

    from lightning.pytorch.profilers import AdvancedProfiler

    profiler = AdvancedProfiler()
    with profiler.profile("step"):
        descend(3, lambda: visit("lightning"))
    print(all(f"({name})" in profiler.summary() for name in ("descend", "visit")))

    graphs = []

    def backend(graph, _inputs):
        graphs.append(graph)
        return graph.forward

    eager = torch.compiler.disable(visit)

    @torch.compile(backend=backend)
    def model(batch):
        batch = batch.mul(2)
        eager("compiled")
        return batch.add(1)

    print([model(torch.ones(1)).item() for _ in range(2)], len(graphs))
    helpers.call_on_one_thread(lambda _number: visit("after"))


globals()[sys.argv[1]]()
