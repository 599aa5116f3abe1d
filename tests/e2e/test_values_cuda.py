"""Looking at CUDA tensors, with tests/programs/cuda_stand_in.py in place of a GPU."""

import pytest
from harness import PROGRAMS, RequestError

WHOLE = "min 1 max 1 mean 1  1 NaN"


def test_a_look_leaves_the_device_alone_or_says_why_it_cannot_read(debug):
    job = debug.launch("values_cuda.py", break_at="look")
    stops = job.stops()

    def look():
        stop = next(stops)
        rows = job.variables(stop.variables()["shown"])
        return stop, {name.strip("'"): row for name, row in rows.items()}

    def full_scan(row):
        return job.variables(job.variables(row, filter="named")["full scan"])["full scan"]["value"]

    def image(stop, name):
        return job.request("dapdbg/image", frameId=stop.frames[0]["id"], expression=name)

    stop, rows = look()
    assert [rows[name]["value"] for name in ("tiny", "strided", "far_apart", "conjugate")] == [
        "float32[2] cuda:0  [0.5, 2]",
        "float32[4, 3, 2] cuda:0  min 1 max 54 mean 27.5",
        "float32[3] cuda:0  [1, 1, nan]",
        "complex64[1] cuda:0  [1-2j]",
    ]
    assert job.variables(rows["far_apart"])["2"]["value"] == "nan"
    assert stop.evaluate("shown['tiny']").splitlines()[1] == "tensor([0.5000, 2.0000])"
    assert image(stop, "large")["nan"] == 1
    assert full_scan(rows["large"]) == WHOLE
    assert stop.evaluate("sorted(set(calls))") == "['transfer', 'wait']"

    # Below the job's peak there is room to scan on the device.
    stop.evaluate("calls.clear(); state['peak'] = 1 << 30")
    assert full_scan(rows["large"]) == WHOLE
    assert stop.evaluate("sorted(set(calls))") == "['kernel', 'wait']"

    for reason in ("a thread is capturing a CUDA graph", "CUDA cannot be used in a forked process"):
        stop, rows = look()
        assert rows["tiny"]["value"] == f"float32[2] cuda:0  not read: {reason}"
        assert stop.evaluate("shown['tiny']") == rows["tiny"]["value"]
        if "printer" in rows:
            assert rows["printer"]["value"] == f"<Printer: repr skipped, {reason}>"
        with pytest.raises(RequestError, match=reason):
            image(stop, "large")
        assert stop.evaluate("calls") == "[]"

    stop, rows = look()
    assert rows["tiny"]["value"] == (
        "float32[2] cuda:0  not read: RuntimeError: CUDA error: device-side assert triggered"
    )
    stop.resume()
    assert (job.finish(), job.stderr) == (0, "")


def test_a_capture_waits_for_a_read_that_is_under_way(debug):
    program = debug.write(
        "race.py",
        """\
import threading, torch
from cuda_stand_in import new_graph
from dapdbg._state.cuda_captures import is_capturing

order = []
capture = threading.Thread(target=lambda: (new_graph().capture_begin(), order.append("capture")))

class Slow:
    def __repr__(self):
        capture.start()
        while not is_capturing():
            pass
        capture.join(0.1)
        order.append("read")
        return "slow"

capture.join()  # @look
print(order)
""",
    )
    job = debug.launch(program, break_at="look", env={"PYTHONPATH": str(PROGRAMS)})
    stop = job.next_stop()
    assert stop.evaluate("Slow()") == "slow"
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "['read', 'capture']\n")
