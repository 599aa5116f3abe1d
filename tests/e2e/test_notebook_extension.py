"""`%load_ext dapdbg`, in a stock kernel."""

import ast
import json
import re
from types import SimpleNamespace

from harness.jupyter import Notebook, every_ipykernel, marked

POOL = """\
import multiprocessing, threading

class Scaler:
    def __init__(self):
        self.gains = [2, 0]

    def __call__(self, index):
        self.lock = threading.Lock()
        label = "né \\x1b[2J"
        return divide(7, self.gains[index])  # @call

def divide(top, bottom):
    pair = [top, bottom]
    return top / bottom  # @divide

def in_pool(function, *inputs):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map(function, inputs, 1)
"""
PHOTOS = """\
import os, time, torch
from torch.utils.data import DataLoader

class Photos(torch.utils.data.Dataset):
    def __init__(self, fault):
        self.fault = fault
        self.paths = [f"photos/{number}.jpg" for number in range(8)]

    def __len__(self):
        return 8

    def __getitem__(self, index):
        image = torch.full((2, 2), float(len(open(self.paths[index]).read())))
        return self.fault(index, image)

def load(fault, workers=2):
    return DataLoader(Photos(fault), 2, num_workers=workers)

def odd(index, image):
    return image * (1 / (index in (0, 1, 2, 4, 6)))

def slow(index, image):
    time.sleep(0.04)  # @sleep
    return image
"""


def loaded(debug, ipykernel="newest", cells=()):
    notebook = Notebook(debug, ipykernel, stock=True)
    assert notebook.run("%load_ext dapdbg") == ""
    for cell in cells:
        notebook.run(cell)
    return notebook


def post_mortems(debug):
    return list((debug.folder / "jupyter/tmp").glob("dapdbg-*/*"))


@every_ipykernel
def test_a_workers_failure_is_shown_and_debug_goes_to_its_frame(debug, ipykernel):
    notebook = loaded(debug, ipykernel, [POOL])
    shown = notebook.fail("in_pool(Scaler(), 0, 1)")
    for words in (
        "dapdbg: ForkPoolWorker-1 (pid ",
        "failed with ZeroDivisionError: division by zero",
        f"Cell In[2], line {marked(POOL, 'divide')}, in divide",
        f"--> {marked(POOL, 'divide')}      return top / bottom",
        "pair = [7, 0]",
        f"Called from Cell In[2], line {marked(POOL, 'call')}, in __call__",
        r"label = 'né \x1b[2J'",
    ):
        assert words in shown

    commands = ["p pair + [top]", "args", "up", "p self.gains[index], self.lock", "ll", "where"]
    said = notebook.converse("%debug", *commands, "quit")
    for words in (
        f"({marked(POOL, 'divide')})divide()",
        "[7, 0, 7]",
        "top = 7\nbottom = 0\n",
        "(0, <unlocked",
        "(not copied: TypeError: cannot pickle",
        "def __call__(self, index):",
        "in_pool(Scaler(), 0, 1)",
    ):
        assert words in said
    assert "ForkPool" not in notebook.run("%tb") and "divide()" in notebook.converse("%debug", "q")

    # The cell's own errors, and pdb, are as they were. A failure that was handled explains nothing.
    notebook.run("try: in_pool(Scaler(), 1)\nexcept ZeroDivisionError: pass")
    assert notebook.fail("divide(5, 0)") == ""
    assert "[5, 0]" in notebook.converse("%debug", "p pair", "quit")
    assert "42" in notebook.converse("import pdb; pdb.set_trace()\npass", "p 6 * 7", "continue")

    notebook.run("%pdb on")
    assert "[7, 0, 0]" in notebook.converse("in_pool(Scaler(), 1)", "p pair + [0]", "quit")
    notebook.run("%pdb off\n%unload_ext dapdbg")
    assert notebook.fail("in_pool(Scaler(), 1)") == ""
    notebook.run("%load_ext dapdbg\n%reload_ext dapdbg")
    assert notebook.fail("in_pool(Scaler(), 1)").count("pair = [7, 0]") == 1
    assert notebook.shut_down() == 0
    assert not list((debug.folder / "jupyter/tmp").glob("dapdbg-*"))


def test_other_workers_and_values_that_must_not_be_copied(debug):
    debug.write(
        "helper.py", "def parse(text):\n    words = text.split()\n    return int(words[1])\n"
    )
    notebook = loaded(debug, cells=[POOL, "import helper, concurrent.futures as futures"])

    notebook.run(
        "spawned = futures.ProcessPoolExecutor(1, multiprocessing.get_context('spawn'))\n"
        "later = spawned.submit(helper.parse, 'a b'); later.exception(); spawned.shutdown()"
    )
    shown = notebook.fail("try: later.result()\nexcept ValueError as e: raise OSError('no') from e")
    assert "helper.py, line 3, in parse" in shown and "words = ['a', 'b']" in shown
    assert "<function parse" in notebook.converse("%debug", "p parse", "quit")

    shown = notebook.fail("futures.ThreadPoolExecutor().submit(divide, 3, 0).result()")
    assert "ThreadPoolExecutor-" in shown and "pair = [3, 0]" in shown and "copies" not in shown

    # cloudpickle sends a cell's function by value. What others make of it is as it was.
    notebook.run("import cloudpickle, joblib")
    assert "pair = [9, 0]" in notebook.fail("joblib.Parallel(2)([joblib.delayed(divide)(9, 0)])")
    assert notebook.run("b'ipykernel' in cloudpickle.dumps(divide)") == "False"

    notebook.run(
        "class Careless:\n"
        "    def __getstate__(self): print('pickled')\n"
        "def hoard(_):\n"
        "    careless, large, ends = Careless(), bytes(40 << 20), multiprocessing.Pipe()\n"
        "    raise KeyError(1)"
    )
    assert "pickled" not in notebook.fail("in_pool(hoard, 0)")
    said = notebook.converse("%debug", "p careless", "p large", "p ends", "quit")
    for why in ("`__getstate__` of its own", "larger than 32 MB", "`Connection` has a `__del__`"):
        assert why in said

    shown = notebook.fail("in_pool(Scaler(), *[1] * 300)")
    assert "Other tasks failed with the same message" in shown
    assert len(post_mortems(debug)) <= 1


def test_a_cells_own_error_stops_an_attached_client(debug):
    notebook = loaded(debug, cells=[POOL])
    _, port = ast.literal_eval(notebook.run("import dapdbg; dapdbg.listen()"))
    job = debug.attach(SimpleNamespace(port=port, program=None), filters=["uncaught", "worker"])
    for code, is_a_workers in (("divide(4, 0)", False), ("in_pool(Scaler(), 1)", True)):
        cell = notebook.start(code)
        stop = job.next_stop()
        assert stop.locals["pair"] == ("[7, 0]" if is_a_workers else "[4, 0]")
        stop.resume()
        assert ("pair = " in notebook.finish(cell)["output"]) == is_a_workers
    assert notebook.shut_down() == 0


def test_a_loaders_failures_and_its_profile(debug):
    for number in range(8):
        debug.write(f"photos/{number}.jpg", "x" * number)
    notebook = loaded(debug, cells=[PHOTOS])
    # Both workers fail, with one message. The loader raises for the earlier batch.
    shown = notebook.fail("for batch in load(odd): pass")
    for words in ("DataLoader worker 1 failed", "sample 3", "photos/3.jpg", "index = 3", "[2, 2]"):
        assert words in shown
    assert "tensor(12.)" in notebook.converse("%debug", "p image.sum()", "quit")
    assert "photos/3.jpg" in notebook.fail("for batch in load(odd, workers=0): pass")
    shown = notebook.fail("list(load(lambda index, image: image[: 1 + (index != 5)]))")
    assert "sample 5" in shown.lower()
    shown = notebook.fail("list(load(lambda at, it: os.kill(os.getpid(), 9) if at == 6 else it))")
    assert "killed by SIGKILL. It was loading sample 6, photos/6.jpg" in shown

    cell = notebook.start(
        "%%dapdbg_profile --page --json 'a report.json'\nbatches = list(load(slow))\nlen(batches)"
    )
    reply = notebook.finish(cell)
    assert reply["status"] == "ok" and reply["output"].endswith("4")
    (report,) = notebook.displayed(cell)
    assert re.search(rf"slow .* In\[2\]:{marked(PHOTOS, 'sleep')}", report["text/plain"])
    assert "<iframe sandbox" in report["text/html"]
    assert json.loads((debug.folder / "a report.json").read_text())["loaders"]
    assert "unrecognized" in notebook.fail("%%dapdbg_profile --fast\n1")
    shown = notebook.run("%%dapdbg_profile\ntime.sleep(0.1)")
    assert "main thread" in shown and "IOPub" not in shown
    shown = notebook.fail("%%dapdbg_profile\nlist(load(odd))")
    assert "index = 3" in shown
