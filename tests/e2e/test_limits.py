"""A job that is short of memory, descriptors or threads, and one in a container."""

import ctypes
import os
import resource

import pytest
from harness import BUILD, PROGRAMS, RequestError, both_backends, every_python
from harness.terminal import piped

PROGRAM = "at_limits.py"


def allow_huge_stacks():
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, resource.RLIM_INFINITY))


@both_backends
def test_our_threads_take_little_address_space_and_no_arena(debug):
    plain = debug.plain(PROGRAM, "address_space", preexec_fn=allow_huge_stacks)
    assert plain.finish() == 0
    process = debug.listen(PROGRAM, "address_space", preexec_fn=allow_huge_stacks)
    job = debug.attach(process, break_at="work")
    for expected in ("[1, 2, 3]", "[4]", "[5, 6]"):
        stop = job.next_stop()
        assert stop.thread_name
        assert stop.locals["values"] == expected
        if expected == "[5, 6]":
            # A failure makes glibc take the thread off its arena, whose count must allow for that.
            stop.evaluate("global Odd\nclass Odd:\n  __repr__ = lambda self: fail_to_allocate()")
            assert all("refused" in stop.evaluate("Odd()") for _ in range(3))
        stop.resume()

    assert process.finish() == 0
    (megabytes, *arenas), (plain_megabytes, *plain_arenas) = process.out.split(), plain.out.split()
    assert int(megabytes) - int(plain_megabytes) < 16
    assert arenas == plain_arenas


@both_backends
def test_a_file_is_read_with_no_free_descriptor(debug):
    process = debug.plain(PROGRAM, "read_with_no_descriptor", env=debug.installed)
    process.stdin.write("typed\n")
    process.stdin.flush()
    assert process.finish() == 0, process.err
    assert process.out.splitlines() == [
        "FileNotFoundError",
        "IsADirectoryError",
        "ValueError",
        "no children [] typed",
    ]


@both_backends
def test_a_stop_works_once_the_job_has_used_up_its_memory(debug):
    job = debug.launch(PROGRAM, args=["no_memory"], break_at="work")
    stop = job.next_stop()
    assert (stop.mark, stop.locals["values"]) == ("work", "[1, 2, 3]")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "done\n")


@both_backends
def test_a_job_that_uses_up_the_reserve_too_runs_on_and_stops_once_it_has_memory(debug):
    job = debug.launch(PROGRAM, args=["no_reserve"], break_at="work")
    stop = job.next_stop()
    assert stop.locals["values"] == "[2]"
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "done\n")
    assert job.console.count("Breakpoints may be missed: a process has used up its memory") == 1


@both_backends
def test_a_new_breakpoint_fires_when_no_thread_can_be_started(debug):
    job = debug.launch(PROGRAM, args=["no_threads"], break_at="work")
    first = job.next_stop()
    assert first.locals["values"] == "[0]"
    first.resume()
    debug.gate.await_arrival()

    (added,) = job.break_at("later")
    assert not added["verified"] and "no thread can be started" in added["message"]
    job.wait_for_output("Changes to breakpoints have yet to reach a process: no thread can be")
    with pytest.raises(RequestError, match="no thread can be started"):
        job.request("evaluate", expression="1", context="repl")
    debug.gate.open()
    stop = job.next_stop()
    assert (stop.mark, stop.locals["values"], stop.thread_name) == ("later", "[1]", "MainThread")
    stop.resume()
    assert (job.finish(), job.console.count("have yet to reach")) == (0, 1)


@both_backends
def test_a_fork_that_cannot_join_is_reported_also_to_a_later_client(debug):
    process = debug.listen(PROGRAM, "fork_without_room", wait=False)
    process.read_until("forked")
    job = debug.attach(process)
    job.wait_for_output("A forked process runs without the debugger: no thread can be started")
    debug.gate.open()
    assert (process.finish(), process.err) == (0, "")


@both_backends
def test_a_fork_joins_with_no_free_descriptor(debug):
    def leave_no_high_number():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 4096))

    process = debug.listen(PROGRAM, "fork_without_descriptors", preexec_fn=leave_no_high_number)
    job = debug.attach(process, break_at="work")
    assert [stop.locals["values"] for stop in job.stops()] == ["[0]", "[1]"]
    assert process.finish() == 0


def start_listening(debug, *command, **options):
    process = debug.start(*command, **options)
    process.program = PROGRAM
    process.port = int(process.read_until(r"listening on [\d.]+:(\d+)", process.stderr)[1])
    return process


def under_listen(debug, case):
    flags = ["--python", debug.python, "--listen", "0", "--wait-for-client"]
    return [*debug.command, *flags, PROGRAMS / PROGRAM, case]


@both_backends
def test_forks_are_followed_after_the_job_gives_up_root(debug):
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive", "--preserve-env"]
    command = [*as_root, *under_listen(debug, "drop_root")]
    # Another user than root needs a token to attach. Root shows that the forks need none.
    token = {"token": "secret"} if as_root else {}
    process = start_listening(debug, *command, env={"DAPDBG_TOKEN": token.get("token", "")})
    job = debug.attach(process, break_at="work", **token)
    assert [stop.locals["values"] for stop in job.stops()] == ["[0]", "[65534]"]
    assert (process.finish(), process.err) == (0, "")


def become_subreaper():
    assert ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) == 0  # PR_SET_CHILD_SUBREAPER


@both_backends
@pytest.mark.parametrize("way", ["command", "function"])
@pytest.mark.parametrize("role", ["process 1", "subreaper"])
def test_a_job_that_adopts_orphans_has_no_child_to_wait_for(debug, way, role):
    command = under_listen(debug, "adopt")
    if way == "function":
        command = [debug.python, PROGRAMS / PROGRAM, "adopt", "listen"]
    is_first = role == "process 1"
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"]
    process = start_listening(
        debug,
        *(container if is_first else []),
        *command,
        env=debug.installed,
        preexec_fn=None if is_first else become_subreaper,
    )
    stop = debug.attach(process, break_at="work").next_stop()
    assert stop.locals["values"] == f"[{is_first}]"
    stop.job.send("continue", threadId=stop.thread)
    assert (process.finish(), process.out) == (0, "no children\n")


@both_backends
@pytest.mark.parametrize("locale", [{"LANG": "C"}, {"LC_CTYPE": "POSIX"}, {"LANG": "C.UTF-8"}])
def test_the_job_starts_in_the_locale_that_it_was_given(debug, locale):
    program = debug.write(
        "flags.py",
        "import sys\n"
        "given = [v for v in open('/proc/self/environ').read().split(chr(0)) if 'LC_' in v]\n"
        "print('flags', sys.flags.utf8_mode, sys.stdout.errors, given)\n",
    )
    for name in [name for name in debug.environment if name.startswith(("LC_", "LANG"))]:
        del debug.environment[name]
    debug.environment |= locale | debug.installed
    debug.command = [debug.python, "-m", "dapdbg"]
    plain, listening = debug.plain(program), debug.listen(program, wait=False)
    assert (plain.finish(), listening.finish()) == (0, 0)
    assert listening.out == plain.out
    assert plain.out in piped(debug, [program], "continue")[1]


def test_the_command_passes_on_no_signal_that_python_ignored(debug):
    python = debug.write("python", "#!/bin/sh\nexec grep SigIgn /proc/self/status\n")
    python.chmod(0o755)
    plain = debug.start(python)
    flags = ["--python", python, "--listen", "0", "-c", "pass"]
    process = debug.start(debug.python, "-m", "dapdbg", *flags, env=debug.installed)
    assert (plain.finish(), process.finish()) == (0, 0)
    assert process.out == plain.out != ""


@every_python
@pytest.mark.parametrize("have_moved", [False, True])
def test_private_layouts_are_checked_as_the_runtime_loads(debug, have_moved):
    program = debug.write("loop.py", "def f(n):\n    return n\nfor n in range(200):\n    f(n)\n")
    preload = {"LD_PRELOAD": str(BUILD / "tests" / "libblank_reads.so")} if have_moved else {}
    job = debug.launch(program, env=preload, break_at={"at": 2, "condition": "n == 150"})
    assert [(stop.function, stop.evaluate("n")) for stop in job.stops()] == [("f", "150")]
    assert job.console.count("is laid out differently") == have_moved
