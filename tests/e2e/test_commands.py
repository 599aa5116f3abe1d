"""Jobs that start the way their owners start them: by a launcher or a script."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import PROGRAMS, RequestError, both_backends, interpreter, line_of
from harness.places import CACHE
from harness.pycharm import PyCharm
from harness.terminal import Terminal, answers, piped

STAGE = PROGRAMS / "pool_stage.py"
WORK = f"{STAGE}:{line_of(STAGE, 'work')}"


@pytest.fixture(autouse=True)
def activated(debug):
    """As in a shell where the interpreter's environment is active."""
    debug.environment["PATH"] = f"{Path(debug.python).parent}:{os.environ['PATH']}"


@pytest.fixture
def script(debug):
    """Asks Python a question, runs two programs with a gap between them, and fails."""
    path = debug.write(
        "train.sh",
        "#!/bin/bash\n"
        "first=$(python -c 'print(\"prepare\")')\n"
        f"python {STAGE} $first\n"
        'if [[ $1 == gap ]]; then echo "in the gap"; read -r; fi\n'
        f"python {STAGE} train\n"
        "exit 7\n",
    )
    path.chmod(0o755)
    return path


def launch(debug, command, program=STAGE, **attributes):
    job = debug.adapter()
    job.program = program
    job.request("launch", command=command, cwd=str(debug.folder), **attributes)
    return job.configure(break_at="work")


def listen(debug, *command, flags=("--wait-for-client",)):
    process = debug.start(*debug.command, "--listen", "0", *flags, "--", *command)
    process.program = STAGE
    process.port = int(process.read_until(r"listening on [\d.]+:(\d+)", process.stderr)[1])
    return process


def stages(job):
    return [stop.evaluate("stage") for stop in job.stops()]


@both_backends
def test_a_script_with_two_programs_is_one_session(debug, script):
    job = launch(debug, "bash train.sh")
    assert stages(job) == ["'prepare'", "'train'"]
    assert (job.finish(), job.stdout, job.stderr, job.console) == (
        7,
        "prepare -\ntrain -\n",
        "",
        "",
    )


def test_the_terminal_stops_on_entry_once_and_returns_the_commands_status(debug, script):
    status, output = piped(debug, ["./train.sh"], f"b {WORK}", "c", "p stage", "c", "p stage", "c")
    assert re.findall(r"stopped: (.*)\n> .*/(\w+).py", output) == [
        ("entry", "pool_stage"),
        *[("breakpoint 1", "pool_stage")] * 2,
    ]
    assert (status, answers(output)[2::2]) == (7, ["'prepare'", "'train'"])


def test_after_a_detach_the_next_program_runs_and_says_nothing(debug, script):
    status, output = piped(debug, ["-b", WORK, "--", "bash", script], "detach")
    assert (status, output.partition("detach\n")[2]) == (7, "prepare -\ntrain -\n")


def test_a_client_can_leave_and_come_back_between_two_programs(debug, script):
    process = listen(debug, script, "gap")
    first = debug.attach(process, break_at="work")
    assert first.next_stop().evaluate("stage") == "'prepare'"
    first.request("disconnect")
    process.read_until("in the gap")

    second = debug.attach(process, break_at=[2, "work"])
    assert [each["reason"] for each in second.breakpoints] == ["pending"] * 2
    process.stdin.write("\n")
    process.stdin.flush()
    assert second.next_stop().line == 3  # Line 2 is blank.
    placed = [each["breakpoint"] for each in second.events("breakpoint")]
    assert [(each["line"], each["verified"]) for each in placed] == [(3, True), (10, True)]
    second.request("disconnect")
    assert (process.finish(), process.out, process.err) == (7, "train -\n", "")


def test_only_the_first_program_waits_for_a_client(debug, script):
    process = listen(debug, script)
    job = debug.attach(process, break_at="work")
    job.next_stop()
    job.request("disconnect")
    assert (process.finish(), process.out) == (7, "prepare -\ntrain -\n")


def test_connect_keeps_an_editors_session_open_between_programs(debug, script):
    job = debug.adapter()
    job.program = STAGE
    attach = job.send("attach", listen={"host": "localhost", "port": 0})
    port = job.wait(lambda: re.search(r"--connect localhost:(\d+)", job.console))[1]
    process = debug.start(*debug.command, "--connect", port, "--wait-for-client", "--", script)
    job.response(attach)
    assert stages(job.configure(break_at="work")) == ["'prepare'", "'train'"]
    assert (process.finish(), process.err) == (7, "")


def test_pycharm_follows_a_script(debug, script):
    ide = PyCharm()
    try:
        process = debug.start(*debug.command, "--pydevd", ide.port, "--", "bash", script)
        ide.accept()
        ide.set_breakpoint(STAGE, line_of(STAGE, "work"))
        ide.run()
        for stage in ("prepare", "train"):
            assert stage in str(ide.next_stop().evaluate("stage"))
            ide.resume()
        assert process.finish() == 7
    finally:
        ide.close()


@pytest.mark.parametrize("console", ["internalConsole", "integratedTerminal"])
def test_restart_and_terminate_end_the_command_and_not_only_its_python(debug, script, console):
    job = debug.adapter(supportsRunInTerminalRequest=True)
    job.program = STAGE
    in_terminal = console == "integratedTerminal"
    request = job.send("launch", command=["bash"], args=[str(script)], console=console)
    runs = [debug.run_in_terminal(job)] if in_terminal else []
    job.response(request)
    assert job.configure(break_at="work").next_stop().evaluate("stage") == "'prepare'"
    request = job.send("restart")
    runs += [debug.run_in_terminal(job)] if in_terminal else []
    job.response(request)
    assert job.next_stop().evaluate("stage") == "'prepare'"
    job.request("terminate")
    job.finish()
    if in_terminal:
        assert [each.finish() for each in runs] == [-signal.SIGKILL, -signal.SIGTERM]
    assert "train -" not in job.stdout + "".join(each.out for each in runs)


def test_signals_are_the_commands_and_ctrl_c_in_a_gap_gives_the_prompt(debug):
    source = "trap 'exit 9' TERM; python -c pass; echo waiting; while :; do sleep 0.05; done"
    terminal = Terminal(debug, "bash", "-c", source)
    terminal.expect("waiting")
    terminal.type("\x03")
    assert "no Python process is running now" in terminal.expect()
    terminal.process.terminate()
    assert terminal.finish() == 9

    process = listen(debug, "bash", "-c", source, flags=())
    process.read_until("waiting")
    process.send_signal(signal.SIGUSR1)
    assert process.finish() == -signal.SIGUSR1


def test_a_command_that_starts_no_python_says_so(debug):
    status, output = piped(debug, ["--", "sh", "-c", "exit 3"])
    assert status == 3 and "no Python process joined" in output


def test_a_python_file_by_any_name_is_still_a_program(debug):
    says = "import sys; print('in', sys.executable)\n"
    debug.write("true", says)
    debug.write("tool", "#!/usr/bin/python3\n" + says).chmod(0o755)
    debug.write("odd.py", "#!/bin/sh\n" + says).chmod(0o755)
    debug.write("env/__main__.py", says)
    debug.write("python/notes.txt", "A folder with no __main__ does not hide a command.")
    debug.write("bare.sh", "exec python true\n").chmod(0o755)
    for words in (["true"], ["--", "./tool"], ["odd.py"], ["env"], ["python", "true"], ["bare.sh"]):
        process = debug.start(*debug.command, "--listen", "0", *words)
        assert (process.finish(), process.out) == (0, f"in {debug.python}\n"), words


def test_what_cannot_be_run_is_explained(debug):
    debug.write("train.sh", "#!/bin/sh\n")
    for words, complaint in [
        (["torchrum", "x.py"], "cannot run torchrum: no such file or command"),
        (["./train.sh"], "cannot run ./train.sh: it is not executable"),
        (["--python", debug.python, "bash", "train.sh"], "--python is for a Python program"),
    ]:
        status, output = piped(debug, words)
        assert status != 0 and complaint in output
    with pytest.raises(RequestError, match="exactly one of"):
        debug.launch(code="1", command="ls")


def test_torchrun_stops_on_entry_in_the_script_and_then_in_each_ranks_worker(debug):
    words = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", STAGE, "x"]
    status, output = piped(debug, words, f"b {WORK}", "c", "p rank", "c", "p rank", "c")
    assert re.findall(r"stopped: (\w+).*\n> .*/(.*):", output) == [
        ("entry", "pool_stage.py"),
        *[("breakpoint", "pool_stage.py")] * 2,
    ]
    assert (status, sorted(answers(output)[2::2])) == (0, ["'0'", "'1'"])


@pytest.mark.parametrize(
    ("launcher", "version"),
    [
        ("accelerate launch --cpu --num_processes=1 --num_machines=1", "3.12"),
        (f"{CACHE}/tools/bin/uv run --offline --python {interpreter('3.11')}", "3.11"),
        (f"{shutil.which('micromamba')} run --prefix {CACHE}/python/3.11 python", "3.11"),
    ],
    ids=["accelerate", "uv", "micromamba"],
)
def test_a_breakpoint_in_a_worker_fires_under(debug, launcher, version):
    debug.write(
        "pyproject.toml", '[project]\nname = "job"\nversion = "1"\nrequires-python = ">=3.10"\n'
    )
    private = {"UV_CACHE_DIR": str(debug.folder / "cache"), "HF_HOME": str(debug.folder / "hf")}
    stage = debug.write("stage.py", STAGE.read_text())  # uv looks for its project from there.
    job = launch(debug, f"{launcher} stage.py fit", stage, stopOnEntry=True, env=private)
    entry = job.next_stop()
    assert (entry.reason, entry.path) == ("entry", str(stage))
    entry.resume()
    stop = job.next_stop()
    assert (stop.mark, stop.thread_name.split("-")[0]) == ("work", "SpawnPoolWorker")
    assert stop.evaluate("sys.version").startswith(f"'{version}.")
    stop.resume()
    assert (job.finish(), job.stdout, job.console) == (0, "fit -\n", "")
