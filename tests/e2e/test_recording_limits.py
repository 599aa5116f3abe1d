"""Recording never changes how a job ends, and keeps secrets out of the file."""

import fcntl
import os
import re
import select
import signal

import pytest
from harness import PROGRAMS, recorded
from harness.recorded import CASES, FOLDER, own_lines, record


def on_disk(debug, mount_options, *words):
    """The job's folder is a file system of its own, which only the job sees."""
    (debug.folder / FOLDER).mkdir()
    mount = f"mount -t tmpfs -o {mount_options} none {FOLDER}"
    fill = f"{{ cat /dev/zero > {FOLDER}/full; }} 2> /dev/null"
    script = f'{mount} || exit 99; {fill}; "$@"; status=$?; ls -A {FOLDER} >&2; exit $status'
    command = *debug.command, "record", "--to", FOLDER, *words
    return debug.start("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command)


@pytest.mark.parametrize(
    ("mount_options", "reason", "listing"),
    [("size=8k", "No space left on device", ["full"]), ("ro", "Read-only file system", [])],
)
def test_a_disk_that_takes_no_file(debug, mount_options, reason, listing):
    plain, process = (
        debug.plain(CASES, "uncaught"),
        on_disk(debug, mount_options, CASES, "uncaught"),
    )
    assert (process.finish(), process.out) == (plain.finish(), plain.out)
    assert own_lines(process.err) == own_lines(plain.err) + listing
    assert "dapdbg: ValueError: cannot decode photos/37.jpg" in process.err
    (refusal,) = (line for line in process.err.splitlines() if "not recorded" in line)
    assert reason in refusal


def test_a_disk_that_does_not_answer(debug):
    """A lease on a source holds up whoever opens it, as a file server that is down would."""
    source = debug.write("settings.py", "")
    code = "import settings, helpers; helpers.wait_at_gate(); 1 / 0"
    variables = {"PYTHONPATH": str(PROGRAMS)}
    process = recorded.start(debug, "--record-seconds", "1", "-c", code, env=variables)
    debug.gate.await_arrival()
    with open(source, "r+b") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # SIGIO would end this process.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        debug.gate.open()
        assert process.finish() == 1
    assert own_lines(process.err)[-1] == "ZeroDivisionError: division by zero"
    assert re.search(r"not recorded: cannot write .* in time\n$", process.err)


def test_a_folder_that_cannot_be_made_is_named_at_the_start(debug):
    debug.write(FOLDER, "")
    process = recorded.start(debug, CASES, "holds")
    process.read_until(f"cannot be recorded: .*{FOLDER} is not a folder", process.stderr)
    debug.gate.open()
    assert (process.finish(), process.err) == (0, "")


def test_a_limit_on_the_size_of_files(debug):
    command = *debug.command, "record", "--to", FOLDER, CASES, "uncaught"
    process = debug.start("sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *command)
    assert process.finish() == 1
    assert "not recorded" in process.err
    assert recorded.files(debug) == []


def test_a_process_with_no_free_descriptor(debug):
    night = record(debug, CASES, "no_descriptors")
    assert night.is_at("decode")
    assert (night.locals["number"], night.whole["notes"]) == ("37", [])


def test_a_repr_that_hangs_or_exits(debug):
    night = record(debug, CASES, "bad_repr", "Sleeps", "Spins", "Exits")
    assert own_lines(night.process.err)[-1] == "ValueError: 6"
    assert (night.locals["before"], night.locals["after"]) == ("1", "2")
    assert "timed out" in night.variables["odd"]["children"][0]["value"]


def test_a_job_outlives_its_recorder(debug):
    process = recorded.start(debug, CASES, "holds", "pool")
    debug.gate.await_arrival()
    (adapter,) = set(debug.living_processes()) - {process.pid}
    with open(os.pidfd_open(adapter)) as handle:
        os.kill(adapter, signal.SIGKILL)
        select.select([handle], [], [])
    debug.gate.open()
    assert process.finish() == 1
    assert process.err.endswith("ValueError: cannot decode photos/37.jpg\n")


def test_64_workers_fail_at_once(debug):
    night = record(debug, CASES, "crowd", "64")
    assert own_lines(night.process.err)[-1] == night.cause["summary"]
    assert night.is_at("together")
    assert f"worker {night.locals['number']} of" in night.cause["summary"]
    assert len(night.whole["processes"]) == 65
    assert (len(night.report), night.whole["survived_count"]) == (2, 0)


def test_large_values_are_summarized_to_fit(debug):
    night = record(debug, "--record-megabytes", "2", CASES, "huge")
    assert night.path.stat().st_size < 2e6
    small, large = night.variables["small"], night.variables["large"]
    assert (large["array"], large["shape"]) == (None, "(4000000,)")
    data = night.members()[f"blobs/{small['array']['blob']}"]
    assert (small["array"]["shape"], list(memoryview(data).cast("q"))) == ([2, 3], [*range(6)])


def test_no_secret_and_no_value_of_the_environment_is_written(debug):
    variables = {
        "TEST_TOKEN": "hunter6-variable",
        "TEST_REGION": "hunter7-west",
        "TEST_X": "hunter",
    }
    flags = "--api-key", "hunter8", "--db-password=hunter9", "--epochs", "3"
    night = record(debug, CASES, "secrets", *flags, env=variables)
    for name, data in night.members().items():
        leaks = re.findall(rb".{0,60}hunter[\d'].{0,20}", data)
        assert leaks == [], name
    assert night.report[0].startswith("dapdbg: PermissionError: refused <masked> of")
    assert night.whole["command"][-2:] == ["--epochs", "3"]
    assert night.variables["password"]["masked"]
    assert night.locals["client"] == "Client(host='store', api_key='<masked>')"
    assert night.locals["region"] == "'<$TEST_REGION>'"
    assert "'lr': 0.1" in night.locals["options"]
    kept = [night.locals[name] for name in ("eos_token", "tokens", "missing_token")]
    assert kept == ["'</s>'", "['a', 'b']", "None"]
    assert {each["status"] for each in night.whole["sources"]} == {"same"}
