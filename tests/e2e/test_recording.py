"""What a recorded job leaves, with no library. The limits are in test_recording_limits.py."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, every_python, line_of, recorded
from harness.faults import adapter_pid
from harness.places import PACKAGE
from harness.recorded import CASES, FOLDER, Recorded, own_lines, record

DECODE = "ValueError: cannot decode photos/37.jpg"


def await_report(process):
    return Path(process.read_until(r"dapdbg show (.*)", process.stderr)[1])


def test_an_uncaught_exception_is_recorded_and_the_output_stays_the_jobs_own(debug):
    plain = debug.plain(CASES, "uncaught")
    night = record(debug, CASES, "uncaught", status=plain.finish())
    assert (night.process.out, own_lines(night.process.err)) == (plain.out, own_lines(plain.err))
    assert night.report == [
        f"dapdbg: {DECODE} (night_cases.py:{line_of(CASES, 'decode')})",
        f"dapdbg: recorded. Read it with: dapdbg show {night.path}",
    ]
    assert night.path.stat().st_mode & 0o777 == 0o600

    assert (night.cause["kind"], night.cause["summary"]) == ("exception", DECODE)
    assert night.is_at("decode")
    assert [frame["name"] for frame in night.shown["stack"]] == ["decode", "uncaught", "<module>"]
    assert night.locals["path"] == "'photos/37.jpg'"
    assert night.whole["command"] == [debug.python, str(CASES), "uncaught"]
    assert {"python", "dapdbg"} <= {each["name"] for each in night.whole["versions"]}
    sources = {Path(each["path"]).name: each["status"] for each in night.whole["sources"]}
    assert sources == {"night_cases.py": "same", "helpers.py": "same"}
    assert (night.whole["notes"], night.whole["survived_count"]) == ([], 0)


@pytest.mark.parametrize(("flags", "levels"), [([], 2), (["--record-depth", "3"], 3)])
def test_variables_go_to_the_stated_depth(debug, flags, levels):
    night = record(debug, *flags, CASES, "uncaught")
    row = night.variables["nested"]
    for _ in range(levels):
        (row,) = row["children"]
    assert (row["children"], row["truncated"], night.whole["depth"]) == ([], True, levels)


@pytest.mark.parametrize(
    ("case", "status"), [(["succeeds"], 0), (["exits", "3"], 3), (["kills_children"], 0)]
)
def test_a_job_with_no_failure_leaves_nothing(debug, case, status):
    process = recorded.start(debug, CASES, *case)
    assert (process.finish(), process.err) == (status, "")
    assert not (debug.folder / FOLDER).exists()


def test_an_error_that_the_program_makes_an_exit_of_is_the_cause(debug):
    night = record(debug, CASES, "exits_for_error")
    assert night.is_at("decode")
    assert not night.cause["survived"]


def test_the_frames_of_an_exceptions_cause_have_their_locals(debug):
    frames = record(debug, CASES, "wraps").threads[0]["frames"]
    names = [frame["name"] for frame in frames]
    assert names == ["wraps", "<module>", "Caused by ValueError in", "decode", "wraps"]
    assert frames[3]["scopes"][0]["variables"][0]["value"] == "37"


def test_a_script_that_does_not_compile(debug):
    night = record(debug, debug.write("é a.py", "\nx = (\n"))
    assert (night.shown["frame"]["line"], night.shown["frame"]["code"]) == (2, "x = (")


@every_python
def test_a_pools_task_is_recorded_at_its_raise(debug):
    night = record(debug, CASES, "pool")
    assert (night.cause["summary"], night.locals["number"]) == (DECODE, "37")
    assert night.is_at("decode")
    assert (night.pipeline["task"], night.pipeline["argument"]) == ("'decode'", "37")
    assert (night.cause["survived"], night.whole["survived_count"]) == (False, 0)
    parent, *workers = night.whole["processes"]
    assert "pool" in [frame["name"] for frame in parent["threads"][0]["frames"]]
    assert (len(workers), len(parent["threads"])) == (2, 4)


def test_a_worker_is_recorded_though_the_adapter_hears_of_the_failure_first(debug):
    process = recorded.start(debug, CASES, "forks_and_fails")
    debug.gate.await_arrival()
    adapter = adapter_pid(debug)
    os.kill(adapter, signal.SIGSTOP)
    debug.gate.open()
    process.read_until("the parent waits")
    os.kill(adapter, signal.SIGCONT)
    assert process.finish() == 1
    _parent, worker = Recorded(debug).whole["processes"]
    assert "report" in [frame["name"] for frame in worker["threads"][0]["frames"]]


@pytest.mark.parametrize("case", ["pool spawn", "pool forkserver", "executor", "threads"])
def test_other_pools(debug, case):
    night = record(debug, CASES, *case.split())
    assert night.is_at("decode")
    assert (night.locals["number"], night.cause["survived"]) == ("37", False)


def test_survived_failures_are_counted_by_kind(debug):
    night = record(debug, CASES, "survives", "30", status=0)
    assert night.process.out == "20\n"
    assert night.report[0].startswith("dapdbg: the job survived 20 failures. The first: Zero")
    kinds = [(each["line"], each["count"]) for each in night.whole["survived"]]
    assert kinds == [(line_of(CASES, "divide"), 10), (line_of(CASES, "key"), 10)]
    assert night.cause["survived"]
    assert night.is_at("divide")


def test_survived_failures_do_not_hide_the_fatal_one(debug):
    night = record(debug, CASES, "survives", "30", "pool")
    assert night.report[0].endswith("Before that, the job survived 20 failures")
    assert night.is_at("decode")
    assert night.locals["number"] == "37"


def test_a_killed_worker_is_named_with_its_task_and_the_memory(debug):
    night = record(debug, CASES, "killed_worker")
    assert (night.cause["kind"], night.cause["signal"]) == ("kill", "SIGKILL")
    assert night.pipeline["argument"] == "37"
    assert all(each["resident_bytes"] > 1e6 for each in night.whole["processes"])
    (dead,) = (each for each in night.whole["processes"] if each["ended"])
    assert dead["pid"] == night.cause["pid"] != night.process.pid


def test_a_worker_that_exits_in_a_task_is_the_cause(debug):
    night = record(debug, CASES, "exiting_worker")
    assert night.cause["summary"].endswith("exited with status 3")
    assert night.pipeline["argument"] == "37"


def test_a_pool_that_hangs_for_a_killed_worker_blames_the_kill(debug):
    process = recorded.start(debug, "--stall", "1", CASES, "lost_task")
    night = Recorded(debug, path=await_report(process))
    assert (night.cause["kind"], night.pipeline["argument"]) == ("kill", "37")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_that_is_killed_from_outside_says_what_it_was_doing(debug, number):
    process = recorded.start(debug, CASES, "waits")
    debug.gate.await_arrival()
    process.send_signal(number)
    night = Recorded(debug, path=await_report(process))
    assert (night.cause["pid"], night.cause["signal"]) == (process.pid, number.name)
    lines = [frame["line"] for each in night.threads for frame in each["frames"]]
    assert line_of(CASES, "hold") in lines
    debug.gate.open()
    assert process.wait() == -number


def test_a_scheduler_that_ends_every_process_leaves_each_ones_task(debug):
    process = recorded.start(debug, CASES, "waits")
    debug.gate.await_arrival()
    for pid in sorted(debug.living_processes(), key=lambda pid: pid == process.pid):
        os.kill(pid, signal.SIGTERM)
    assert process.finish() == -signal.SIGTERM
    night = Recorded(debug, process)
    assert (night.cause["signal"], len(night.report)) == ("SIGTERM", 2)
    rows = [(row["name"], row["value"]) for each in night.threads for row in each["pipeline"]]
    assert ("argument", "37") in rows


def test_ctrl_c_is_no_failure(debug):
    process = recorded.start(debug, CASES, "holds")
    debug.gate.await_arrival()
    process.send_signal(signal.SIGINT)
    debug.gate.open()
    assert process.finish() == -signal.SIGINT
    assert ("dapdbg" in process.err.replace(str(ROOT), ""), recorded.files(debug)) == (False, [])


@pytest.mark.parametrize(("function", "name"), [("segfault", "SIGSEGV"), ("bus_error", "SIGBUS")])
def test_a_fatal_signal_is_recorded_and_still_ends_the_process(debug, function, name):
    night = record(debug, CASES, "crashes", function, status=-signal.Signals[name])
    assert (night.cause["kind"], night.cause["signal"]) == ("crash", name)
    assert night.is_at("crash")
    assert any(frame["native"] and function in frame["name"] for frame in night.shown["stack"])
    assert night.whole["memory"]["shared_free_bytes"] is not None
    assert (len(night.report), night.whole["notes"]) == (2, [])
    assert night.whole["versions"][0]["name"] == "python"
    assert "helpers.py" in [Path(each["path"]).name for each in night.whole["sources"]]


def test_a_forked_worker_is_ready_for_a_crash_from_its_first_line(debug):
    process = recorded.start(debug, CASES, "unguarded_children", "150")
    assert (process.finish(), process.out, process.err) == (0, "0\n", "")


def test_a_stall_is_recorded_while_it_lasts_and_the_job_goes_on(debug):
    process = recorded.start(debug, "--stall", "1", CASES, "waits")
    debug.gate.await_arrival()
    night = Recorded(debug, path=await_report(process))
    assert (night.cause["kind"], night.cause["survived"]) == ("stall", False)
    assert night.cause["pid"] != process.pid
    assert [frame["name"] for frame in night.shown["stack"][:2]] == ["wait_at_gate", "hold"]
    assert (night.pipeline["argument"], "gate" in night.locals) == ("37", True)
    debug.gate.open()
    assert (process.finish(), process.out) == (0, "photos/37.jpg\n")
    assert Recorded(debug).cause["survived"]


def test_a_job_that_moves_is_not_stalled(debug):
    process = recorded.start(debug, "--stall", "1", CASES, "works", "1.5")
    assert (process.finish(), process.err) == (0, "")


@pytest.mark.parametrize("way", ["--pid", "port"])
def test_a_snapshot_has_every_process_and_stops_nothing(debug, way):
    if way == "port":
        process = debug.listen(CASES, "waits", wait=False)
        words = [process.port, "--to", FOLDER]
    else:
        process = recorded.start(debug, CASES, "waits")
        words = ["--pid", process.pid]
    debug.gate.await_arrival()
    snapshot = debug.start(*debug.command, "snapshot", *words)
    assert snapshot.finish() == 0, snapshot.err
    night = Recorded(debug)
    assert (snapshot.out, night.cause["kind"]) == (f"{night.path}\n", "snapshot")
    frames = [frame for each in night.threads for frame in each["frames"]]
    (held,) = (frame for frame in frames if frame["name"] == "hold")
    assert {"name": "path", "value": "'photos/37.jpg'"}.items() < (
        held["scopes"][0]["variables"][1].items()
    )
    debug.gate.open()
    assert (process.finish(), process.out, process.err) == (0, "photos/37.jpg\n", "")


def test_recording_opens_no_port(debug):
    process = recorded.start(debug, CASES, "holds")
    debug.gate.await_arrival()
    tables = "".join(Path(f"/proc/net/{name}").read_text() for name in ("tcp", "tcp6"))
    ports = {f"socket:[{row.split()[9]}]" for row in tables.splitlines()}
    pids = debug.living_processes()
    held = {os.readlink(each) for pid in pids for each in Path(f"/proc/{pid}/fd").iterdir()}
    assert (len(pids), held & ports) == (2, set())
    debug.gate.open()
    assert process.finish() == 0


def test_beside_listen_the_client_stops_and_the_file_is_written_too(debug):
    process = debug.listen(CASES, "pool", flags=["--record", FOLDER])
    job = debug.attach(process, filters=["worker", "uncaught"])
    stop = job.next_stop()
    assert (stop.mark, stop.locals["number"]) == ("decode", "37")
    stop.resume()
    assert process.finish() == 1
    night = Recorded(debug, process)
    assert night.is_at("decode")
    assert (len(night.report), night.cause["survived"]) == (2, False)


def test_a_client_that_wants_no_failures_is_shown_none(debug):
    process = debug.listen(CASES, "pool", flags=["--record", FOLDER])
    debug.attach(process, filters=[])
    assert process.finish() == 1
    assert Recorded(debug).is_at("decode")


@pytest.mark.parametrize("listens", [False, True])
def test_the_program_can_ask_for_it(debug, listens):
    words = CASES, "calls_record", "pool", "spawn"
    options = {"env": debug.installed}
    process = debug.listen(*words, wait=False, **options) if listens else None
    process = process or debug.plain(*words, **options)
    assert process.finish() == 1
    night = Recorded(debug, process)
    assert night.is_at("decode")
    assert len(night.report) == 2


def test_a_variable_in_a_batch_script_records_its_steps_to_one_file(debug):
    folder = debug.folder / "venv"
    subprocess.run([debug.python, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "dapdbg").symlink_to(PACKAGE)
    (site / "dapdbg.pth").symlink_to(ROOT / "runtime/python/dapdbg.pth")
    step = shlex.join([str(folder / "bin/python"), str(CASES)])
    script = f"""
        export DAPDBG_RECORD={FOLDER}
        echo "[$({step} succeeds 2>&1)]"  # This would wait for an adapter that kept the pipe.
        {step} survives 3
        {step} pool
        exit $?
    """
    process = debug.start("bash", debug.write("job.sh", script))
    assert (process.finish(), process.out) == (1, "[30]\n2\n")
    night = Recorded(debug, process)
    assert night.is_at("decode")
    assert (night.whole["command"][-1], night.whole["survived_count"]) == ("pool", 2)
    assert night.report[-1].endswith(str(night.path))


def test_behind_wrappers_the_status_is_the_wrappers(debug):
    script = f"timeout 600 {shlex.join([debug.python, str(CASES)])} pool; exit 42"
    night = record(debug, "--", "env", "A=1", "sh", "-c", script, status=42)
    assert night.is_at("decode")
    assert (len(night.report), night.whole["command"][-1]) == (2, "pool")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["record"], "recording needs a program to run"),
        (["record", "--stall", "soon", CASES], "--stall"),
        (["record", "--to", "", CASES], "the folder to record to has no name"),
        (["--listen", "0", "--stall", "5", CASES], "--stall requires --record"),
    ],
)
def test_bad_flags_are_named(debug, words, complaint):
    process = debug.start(*debug.command, *words)
    assert process.finish() == 2
    assert complaint in process.err


def test_a_bad_variable_is_named_and_the_job_runs(debug):
    variables = {"DAPDBG_RECORD": FOLDER, "DAPDBG_STALL": "soon", "PYTHONPATH": PACKAGE / "boot"}
    process = debug.plain(CASES, "succeeds", env=variables)
    assert (process.finish(), process.out) == (0, "30\n")
    assert process.err == (
        "dapdbg: DAPDBG_STALL must be a number from 0.1 to 1000000, not 'soon'. "
        f"Process {process.pid} is not recorded.\n"
    )


@pytest.mark.parametrize("way", ["record", "profile"])
def test_a_job_that_is_not_debugged_keeps_pdb(debug, way):
    program = debug.write("asks.py", "answer = 6 * 7\nbreakpoint()\nprint('done')\n")
    process = debug.start(*debug.command, way, program, env=debug.installed)
    print("p answer\ncontinue", file=process.stdin, flush=True)
    assert process.finish() == 0
    assert "(Pdb) 42" in process.out


def test_a_lazy_or_blocked_library_is_not_loaded_for_its_random_state(debug):
    debug.write("torch.py", "print('loaded')")
    program = debug.write(
        "lazy.py",
        """\
import importlib.util, sys
from concurrent.futures import ThreadPoolExecutor

spec = importlib.util.find_spec("torch")
spec.loader = importlib.util.LazyLoader(spec.loader)
sys.modules["torch"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["torch"])
sys.modules["numpy.random"] = None
print(ThreadPoolExecutor().submit(lambda: 42).result())
""",
    )
    process = debug.start(*debug.command, "record", program)
    assert (process.finish(), process.out, process.err) == (0, "42\n", "")
