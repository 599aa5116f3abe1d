"""Recordings of PyTorch's and TensorFlow's pipelines."""

import re

from harness import PROGRAMS, line_of, recorded
from harness.recorded import LOADER, Recorded, check_sample, record
from harness.recordings import show


def test_a_samples_exception(debug):
    night = record(debug, LOADER, "exception")
    check_sample(debug, night, "exception")
    assert "sample 7321, night_loader.py" in night.report[0]
    pixels = night.members()[f"blobs/{night.variables['pixels']['array']['blob']}"]
    assert list(memoryview(pixels).cast("f")) == [7321] * 6

    parent, *workers = night.whole["processes"]
    assert [each["recent_batches"] for each in workers] == [[], []] or night.pipeline[
        "batch"
    ] == "0"
    assert all(len(each["samples"]) == 60 for each in parent["recent_batches"])


def test_a_samples_segfault(debug):
    night = record(debug, LOADER, "segfault")
    assert "codec::decode(int const volatile*)" in check_sample(debug, night, "segfault")
    assert night.cause["signal"] == "SIGSEGV"


def test_a_samples_kill(debug):
    night = record(debug, LOADER, "kill")
    assert "resident when last seen" in check_sample(debug, night)
    assert night.cause["signal"] == "SIGKILL"


def test_a_samples_hang(debug):
    process = recorded.start(debug, "--stall", "1", LOADER, "hang")
    # On a busy machine, an import may count as a stall too.
    process.read_until("no progress .* sample 7321", process.stderr)
    night = Recorded(debug)
    assert night.is_at("hang")
    assert line_of(LOADER, "loop") in [each["line"] for each in night.threads[0]["frames"]]
    text = show(debug, night.path)
    assert "\n  on sample 7321\n" in text
    assert re.search(r"MainThread awaits batch \d+ from worker \d, which is on sample 7321", text)


def test_a_py_function(debug):
    night = record(debug, PROGRAMS / "night_tf_data.py")
    assert night.is_at("raise")
    assert night.locals["path"] == "'photos/37.jpg'"
    assert (night.cause["survived"], night.whole["survived_count"]) == (False, 0)


def test_the_first_of_two_ranks_to_fail(debug):
    torchrun = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    program = PROGRAMS / "night_ranks.py"
    night = record(debug, "--", debug.python, *torchrun, "--nproc-per-node=2", program)
    assert night.is_at("raise")
    assert (night.pipeline["rank"], night.pipeline["sample"]) == ("1", "37")
    assert {0, 1} <= {each["rank"] for each in night.whole["processes"]}
    assert (len(night.report), night.whole["survived_count"]) == (2, 0)
