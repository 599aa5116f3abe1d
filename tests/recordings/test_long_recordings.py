"""The checks of recording that take minutes. `make test-recordings` runs them."""

import re
from pathlib import Path

import pytest
from harness import PROGRAMS, both_backends, recorded
from harness.recorded import CASES, LOADER, check_sample, record

MIB = 2**20


def resident_bytes(pid):
    return 1024 * int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.parametrize("case", ["epochs", "one_epoch"])
def test_memory_is_flat_over_ten_million_samples(debug, case):
    process = recorded.start(debug, PROGRAMS / "night_marathon.py", case)
    readings = []
    for _ in range(2):
        debug.gate.await_arrival()
        readings.append({pid: resident_bytes(pid) for pid in debug.living_processes()})
        debug.gate.open()
    assert (process.finish(), process.err) == (0, "")
    early, late = readings
    assert early.keys() == late.keys()
    for pid in sorted(early):
        print(f"process {pid}: {early[pid] / MIB:.1f} MiB, then {late[pid] / MIB:.1f} MiB")
    assert max(late[pid] - early[pid] for pid in early) < 2 * MIB


def test_the_first_of_a_thousand_failures_ends_the_job(debug):
    night = record(debug, CASES, "all_fail", "1000")
    assert night.is_at("reject")
    assert (night.locals["number"], night.cause["survived"]) == ("0", False)


@both_backends
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
@pytest.mark.parametrize("how", ["exception", "segfault", "kill"])
def test_workers_that_are_not_forked(debug, how, method):
    check_sample(debug, record(debug, LOADER, how, method), None if how == "kill" else how)
