"""Fatal signals as stops, and native frames."""

import json
import os
import re
import signal

import pytest
from harness import PROGRAMS, RequestError, both_backends, every_python, line_of
from harness.terminal import answers, piped

PROGRAM = "crashes.py"
SOURCE = PROGRAMS / "crashing.cpp"
DECODE = "codec::decode(int const volatile*) (libcrashing.so)"


def launch(debug, *arguments, **attributes):
    return debug.launch(PROGRAM, args=list(arguments), **attributes)


def attach(debug, *arguments, **options):
    process = debug.listen(PROGRAM, *arguments, **options)
    return process, debug.attach(process)


def names(stop):
    return [frame["name"] for frame in stop.frames]


def ours(stop):
    """The names of the frames in the test's two files, without library or parameters."""
    paths = str(SOURCE), str(PROGRAMS / PROGRAM)
    own = (each for each in stop.frames if each.get("source", {}).get("path") in paths)
    return [re.sub(r" ?\(.*", "", frame["name"]) for frame in own]


def values(variables):
    return {name: each["value"] for name, each in variables.items()}


@every_python
def test_a_segfault_is_a_stop_with_one_stack_and_locals(debug):
    process, job = attach(debug, "nested")
    stop = job.next_stop()
    assert (stop.reason, stop.event["description"]) == ("exception", "Crash")
    assert stop.event["text"] == f"SIGSEGV: segmentation fault at address 0x10 in {DECODE}"
    assert (stop.function, stop.path, stop.mark) == (DECODE, str(SOURCE), "decode")
    assert ours(stop) == [
        *("codec::decode", "segfault", "load", "crash", "<lambda>"),
        *("call_back", "nested", "<module>"),
    ]
    assert not [name for name in names(stop) if "_PyEval" in name or "_runtime" in name]

    # An editor opens the first frame that it is not told to pass over.
    depth = names(stop).index("load")
    assert stop.frames[depth]["line"] == line_of(PROGRAM, "load")
    for frame in stop.frames[:depth]:
        assert "source" not in frame or frame["source"]["presentationHint"] == "deemphasize"

    found = stop.variables(depth=depth)
    assert values(job.variables(found["photo"])) == {"path": r"'café\'s.jpg'", "size": "(640, 480)"}
    shown = values(found)
    assert [shown[name] for name in ("index", "scale", "offset", "header", "nothing")] == [
        *("7321", "0.5", str(-(2**40)), r"b'\xffD8'", "None")
    ]
    assert stop.evaluate('labels["cat"]', depth=depth) == "[1, True]"
    assert stop.evaluate("photo.size[1]") == "480"
    with pytest.raises(RequestError, match="has crashed, so no Python code can run"):
        stop.evaluate("print(1)")
    details = job.request("exceptionInfo", threadId=stop.thread)
    assert (details["exceptionId"], details["breakMode"]) == ("SIGSEGV", "unhandled")
    stop.resume()
    assert process.finish() == -signal.SIGSEGV


@pytest.mark.parametrize(
    ("case", "function", "fatal"),
    [
        ("with_gil", "segfault", "SIGSEGV"),
        ("crash", "call_null", "SIGSEGV"),
        ("crash", "bus_error", "SIGBUS"),
        ("crash", "divide", "SIGFPE"),
        ("crash", "trap", "SIGILL"),
    ],
)
def test_each_signal_is_shown_and_passed_on(debug, case, function, fatal):
    process, job = attach(debug, case, function)
    stop = job.next_stop()
    assert stop.event["text"].startswith(fatal)
    assert ours(stop)[-4:] == [function, "load", case, "<module>"]
    stop.resume()
    assert process.finish() == -signal.Signals[fatal]


def test_a_crash_with_mallocs_lock_held_is_shown(debug):
    process, job = attach(debug, "with_gil", "free_twice")
    stop = job.next_stop()
    assert stop.event["text"] == "SIGABRT: aborted in free_twice (libcrashing.so)"
    assert "MainThread" in stop.thread_name or "main" in stop.thread_name
    assert stop.evaluate("index") == "7321"
    stop.resume()
    assert process.finish() == -signal.SIGABRT
    assert "double free" in process.err


@both_backends
@pytest.mark.parametrize("case", ["crash", "on_thread"])
def test_an_overflow_of_the_c_stack_is_shown(debug, case):
    process, job = attach(debug, case, "overflow")
    stop = job.next_stop()
    assert stop.function == "codec::descend(int) (libcrashing.so)"
    assert any(re.fullmatch(r"\d{4,} more native frames", name) for name in names(stop))
    assert "overflow load crash" in " ".join(ours(stop))
    assert len(stop.frames) < 100
    stop.resume()
    assert process.finish() == -signal.SIGSEGV


def test_a_crash_on_a_thread_with_no_python_is_shown(debug):
    process, job = attach(debug, "crash", "segfault_on_own_thread")
    stop = job.next_stop()
    assert ours(stop)[:2] == ["codec::decode", "segfault"]
    assert "load" not in names(stop)
    (main,) = set(job.threads()) - {stop.thread}
    assert job.request("stackTrace", threadId=main)["stackFrames"][0]["name"] == "load"
    stop.resume()
    assert process.finish() == -signal.SIGSEGV


def test_two_threads_that_crash_at_once_make_one_stop(debug):
    process, job = attach(debug, "together")
    stop = job.next_stop()
    assert ours(stop)[:5] == ["codec::decode", "segfault", "segfault_together", "<lambda>", "load"]
    stop.resume()
    assert process.finish() == -signal.SIGSEGV


def test_a_damaged_stack_keeps_its_python_frames(debug):
    process, job = attach(debug, "crash", "smash_stack")
    stop = job.next_stop()
    assert ours(stop)[:3] == ["codec::decode", "segfault", "smash_stack"]
    assert stop.evaluate("index") == "7321"
    stop.resume()
    assert process.finish() == -signal.SIGSEGV


@pytest.mark.parametrize(
    ("case", "sent"), [("crash", signal.SIGTERM), ("on_thread", signal.SIGINT)]
)
def test_a_request_to_end_lets_the_crash_end_the_process(debug, case, sent):
    process, job = attach(debug, case)
    job.next_stop()
    process.send_signal(sent)
    assert process.finish() == -signal.SIGSEGV


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_the_signal_is_passed_on_without_the_adapter(debug, fate):
    """The main thread is held meanwhile, or it would end the process with status 0."""
    process, job = attach(debug, "on_thread", env={"DAPDBG_LINK_TIMEOUT": "3"})
    job.next_stop()
    (adapter,) = set(debug.living_processes()) - debug.program_pids()
    os.kill(adapter, fate)
    assert process.wait(30) == -signal.SIGSEGV
    if fate == signal.SIGSTOP:
        os.kill(adapter, signal.SIGKILL)


@pytest.mark.parametrize(
    ("case", "env"), [("crash", {"PYTHONFAULTHANDLER": "1"}), ("then_faulthandler", {})]
)
def test_faulthandler_prints_what_it_prints_in_a_plain_run(debug, case, env):
    plain = debug.plain(PROGRAM, case, env=env)
    process, job = attach(debug, case, env=env)
    stop = job.next_stop()
    assert stop.function == DECODE
    stop.resume()
    assert process.finish() == plain.finish() == -signal.SIGSEGV
    printed = [re.findall(r"Fatal.*|  File.*", each.err) for each in (process, plain)]
    assert printed[0] == printed[1] != []


def test_a_crash_after_the_program_has_ended_is_shown(debug):
    process, job = attach(debug, "at_exit")
    stop = job.next_stop()
    assert ours(stop) == ["codec::decode", "segfault", "__del__"]
    stop.resume()
    assert process.finish() == -signal.SIGSEGV


def test_a_crash_in_an_evaluation_is_its_answer(debug):
    job = launch(debug, "crash", break_at="load")
    with pytest.raises(RequestError, match="SIGSEGV"):
        job.next_stop().evaluate("function()")
    stop = job.next_stop()
    assert stop.function == DECODE
    stop.resume()
    assert job.finish() != 0


@pytest.mark.parametrize("attributes", [{"stopOnCrash": False}, {"filters": ["raised"]}])
def test_a_client_can_decline_crashes(debug, attributes):
    process = debug.listen(PROGRAM, "crash")
    debug.attach(process, **attributes).finish()
    assert process.finish() == -signal.SIGSEGV


def test_the_handlers_come_and_go_with_the_client(debug):
    def caught(process):
        process.stdin.write("\n")
        process.stdin.flush()
        return set(process.stdout.readline().split())

    usual = caught(debug.plain(PROGRAM, "caught_signals"))
    process = debug.listen(PROGRAM, "caught_signals", wait=False)
    assert caught(process) == usual
    job = debug.attach(process)
    assert caught(process) == usual | {"SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT"}
    job.request("disconnect")
    while caught(process) != usual:
        pass


def test_a_runtime_that_handles_its_own_faults_is_left_alone(debug):
    process = debug.listen(PROGRAM, "handled", wait=False)
    debug.gate.await_arrival()
    job = debug.attach(process)
    job.wait_for_output("A handler in libcrashing.so takes SIGSEGV")
    debug.gate.open()
    job.finish()
    assert (process.finish(), process.out) == (0, "1\n1\n")


def test_a_dataloader_worker_stops_on_its_sample(debug):
    job = launch(debug, "loader", filters=[], stopOnCrash=True)
    stop = job.next_stop()
    assert stop.function == DECODE
    assert stop.event["text"].endswith("\nIt was loading sample 7321.")
    assert re.match(r"DataLoader worker [01] ", stop.thread_name)
    assert stop.evaluate("self.paths[index]") == "'7321.jpg'"
    assert stop.evaluate("self.paths[-1]") == "'8999.jpg'"
    with pytest.raises(RequestError, match="Only variables, attributes and items"):
        stop.evaluate("self.paths[9000]")
    depth = names(stop).index("__getitem__")
    assert stop.frames[depth]["line"] == line_of(PROGRAM, "sample")
    assert stop.variables("Pipeline", depth)["sample"]["value"] == "7321"
    assert stop.variables(depth=depth)["pixels"]["value"] == "ndarray float32 (3, 4)"
    stop.resume()
    assert job.finish() == 1
    assert "ERROR: Unexpected segmentation fault encountered in worker." in job.stderr
    assert "is killed by signal: Segmentation fault" in job.stderr


def record(debug, *arguments):
    """Returns the job's process, which has ended, and what `show` says of it."""
    process = debug.start(*debug.command, "record", PROGRAMS / PROGRAM, *arguments)
    process.finish()
    show = debug.start(*debug.command, "show", "--json", debug.folder)
    assert show.finish() == 0, show.err
    return process, json.loads(show.out)


def test_a_crash_is_recorded_with_its_line_and_nested_locals(debug):
    process, shown = record(debug, "nested")
    assert process.returncode == -signal.SIGSEGV
    assert shown["cause"]["summary"] == f"SIGSEGV: segmentation fault at address 0x10 in {DECODE}"
    assert (shown["frame"]["line"], shown["frame"]["code"]) == (
        line_of(PROGRAM, "load"),
        "function()  # @load",
    )
    (photo,) = (each for each in shown["locals"] if each["name"] == "photo")
    assert [each["value"] for each in photo["children"][1]["children"]] == ["640", "480"]


def test_a_crash_on_a_librarys_thread_is_recorded_with_its_workers_sample(debug):
    process, shown = record(debug, "loader", "segfault_on_own_thread")
    assert process.returncode == 1
    assert DECODE in shown["cause"]["summary"]
    assert re.search(r"^dapdbg: SIGSEGV.*sample 7321", process.err, re.MULTILINE)


def test_the_terminal_stops_on_the_python_line(debug):
    _, output = piped(debug, [PROGRAMS / PROGRAM, "crash"], "c", "p index", "w", "c")
    stop, index, stack = answers(output)[:3]
    assert f"SIGSEGV: segmentation fault at address 0x10 in {DECODE}" in stop
    assert f"{PROGRAM}:{line_of(PROGRAM, 'load')} in load\n-> function()" in stop
    assert index == "7321"
    assert f"crashing.cpp:{line_of(SOURCE, 'decode')} in {DECODE}" in stack


def native_stacks_once(debug, process, *functions):
    """Runs `dapdbg stacks --native` until it has found the threads in all of these."""
    while True:
        command = debug.start(*debug.command, "stacks", "--native", "--json", process.port)
        assert command.finish() == 0, command.err
        threads = [each for it in json.loads(command.out)["processes"] for each in it["threads"]]
        stacks = [[frame["function"] for frame in thread["frames"]] for thread in threads]
        if all(any(function in stack for stack in stacks) for function in functions):
            return stacks


@every_python
def test_native_stacks_interrupt_no_system_call(debug):
    process = debug.listen(PROGRAM, "blocked", wait=False)
    main, spinner = native_stacks_once(debug, process, "wait_for_input", "spin")
    assert "poll" in main[main.index("wait_for_input") - 1]
    assert main[-2:] == ["blocked", "<module>"]
    assert spinner[0] == "spin"
    assert spinner[-4:] == ["<lambda>", "run", "_bootstrap_inner", "_bootstrap"]
    process.stdin.close()
    assert (process.finish(), process.out) == (0, "errno 0 children 0 caught 1\n")


def test_a_pause_shows_where_a_thread_is_blocked(debug):
    process = debug.listen(PROGRAM, "blocked", wait=False)
    native_stacks_once(debug, process, "wait_for_input")
    printed = debug.start(*debug.command, "stacks", "--native", process.port)
    printed.finish()
    assert f"wait_for_input (libcrashing.so)  {SOURCE}:{line_of(SOURCE, 'poll')}\n" in printed.out

    job = debug.attach(process, nativeFrames=True)
    job.request("pause", threadId=min(job.threads()))
    stop = job.next_stop()
    assert ours(stop) == ["wait_for_input", "blocked", "<module>"]
    assert stop.evaluate("children", depth=names(stop).index("blocked")) == "[]"
    assert stop.evaluate("children") == "[]"
    stop.resume()
    process.stdin.close()
    assert (process.finish(), process.out) == (0, "errno 0 children 0 caught 1\n")
