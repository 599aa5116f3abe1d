import re
import signal

import pytest
from harness import PROGRAMS, both_backends, line_of
from harness.terminal import Terminal, answers, piped

JOB = PROGRAMS / "terminal_job.py"
COUNTING = """\
def double(number):
    result = number * 2
    return result

for index in range(4):
    print("got", double(index))
raise SystemExit(5)
"""


def at(mark):
    return f"{JOB}:{line_of(JOB, mark)}"


@both_backends
def test_a_native_callback_and_a_worker_on_a_terminal(debug):
    terminal = Terminal(debug, "-b", at("decode"), "-b", at("work"), JOB)
    assert f"stopped: breakpoint 1\n> {at('decode')} in decode" in terminal.expect()
    assert terminal.run("p size") == "40"
    assert "owned" in terminal.run("p hostile")
    assert terminal.run("pp hostile") == r"\x1b]0;owned\x07\x9b2J"
    assert "-> return size" in terminal.run("n")

    stop = terminal.run("c")
    assert f"{at('work')} in work" in stop
    worker = re.search(r"Thread (\d+)", stop)[1]
    threads = terminal.run("threads")
    assert re.search(rf"\* +{worker} ", threads)
    main = next(each for each in re.findall(r"(\d+) .*MainThread", threads) if each != worker)
    assert f"Thread {main} " in terminal.run(f"thread {main}")
    assert "terminal_job.py" in terminal.run("w")
    assert "in work" in terminal.run("stacks")
    assert "in work" in terminal.run(f"thread {worker}")
    assert terminal.run("p shard") == "7"

    terminal.run(f"thread {main}")
    terminal.type("c\n")  # Resumes the stopped worker, though another thread is selected.
    assert terminal.finish() == 3
    assert "worked on 7" in terminal.screen
    assert not re.search("\x1b]|\x9b|\x1b\\[\\d+m", terminal.screen)


def test_ctrl_c_pauses_and_the_program_keeps_the_keyboard(debug):
    script = debug.write(
        "ask.py",
        "import sys\n"
        "name = input('name? ')\n"
        "print('spinning', sys.stdout.isatty())\n"
        "while name != 'done':\n"
        "    pass\n"
        "sys.exit(4)\n",
    )
    terminal = Terminal(debug, script)
    assert "stopped: entry\n> ask.py:1" in terminal.expect()
    terminal.type("c\n")
    terminal.expect("name? ")
    terminal.type("Ada\n")
    terminal.expect("spinning True")
    terminal.type("\x03")
    assert "stopped: pause" in terminal.expect()
    assert terminal.run("p name") == "'Ada'"
    assert terminal.run("name = 'done'") == ""
    terminal.type("c\n")
    assert terminal.finish() == 4
    assert "KeyboardInterrupt" not in terminal.screen


@pytest.mark.parametrize("python", ["3.12", "3.15"], ids=["readline", "libedit"])
def test_completion_history_and_colour(debug):
    script = debug.write("count.py", COUNTING)
    terminal = Terminal(debug, "-b", "3, number == 2", script, env={"NO_COLOR": ""})
    assert "\x1b[36mcount.py:3\x1b[0m" in terminal.expect()
    assert terminal.run("p resu\t") == "4"
    assert terminal.run("p number.bit_le\t()") == "2"
    assert "count.py:2" in terminal.run("tbr\t cou\t2")
    assert terminal.run("p 6 * 7") == "42"
    terminal.type("q\n")
    assert terminal.finish() == 128 + signal.SIGTERM
    assert "got 4" not in terminal.screen

    terminal = Terminal(debug, script)
    terminal.expect()
    assert terminal.run("\x10\x10") == "42"  # Ctrl-P twice, past the `q`.
    terminal.type("detach\n")
    assert terminal.finish() == 5


def test_commands_from_a_pipe(debug):
    debug.write("count.py", COUNTING)
    session = [
        ("b double", "Breakpoint 1 at double"),
        ("c", "> count.py:2 in double"),
        ("cl 1", "Cleared breakpoint 1"),
        ("b 4", "Breakpoint 2 at count.py:5 ("),
        ("disable 2", "disabled"),
        ("tbreak count.py:3, number == 1", "if number == 1, temporary"),
        ("display number", "display number: 0"),
        ("c", "display number: 1  [old: 0]"),
        ("l", "   3  ->     return result"),
        ("locals", "number = 1\nresult = 2"),
        ("u", "> count.py:6 in <module>"),
        ("p index", "1"),
        ("u", "*** this is the oldest frame"),
        ("d", "> count.py:3 in double"),
        ("n = 20", ""),
        ("for each in (1, 2):\n    result += n\n", "...     result += n"),
        ("p result", "42"),
        ("p None", "None"),
        ("[].sort()", ""),
        ("p 1 / 0", "ZeroDivisionError"),
        ("b nowhere.py:1", "*** there is no file nowhere.py"),
        ("thread 99", "*** there is no thread 99"),
        ("l x", "*** expected a positive number, not 'x'"),
        ("help b", "PLACE is FILE:LINE"),
        ("r", "in <module>"),
        ("s", "in <module>"),
        ("", "> count.py:"),
    ]
    status, output = piped(debug, ["count.py"], *(command for command, _ in session))
    for (command, expected), answer in zip(session, answers(output), strict=True):
        assert expected in answer and bool(expected) == bool(answer), (command, output)
    # At the end of its commands the debugger lets the program finish.
    assert "got 42" in output and "got 6" in output
    assert status == 5


def test_a_functions_arguments_and_source_and_a_jump(debug):
    debug.write(
        "clip.py",
        "import functools\n"
        "@functools.cache\n"
        "def clip(value, /, low=0, *rest, high=9, **more):\n"
        "    value += 1\n"
        "    inner = lambda other: other\n"
        "    return inner(value)\n"
        "print('got', clip(4))\n",
    )
    session = [
        ("a", "value = 5\nlow = 0\nrest = ()\nhigh = 9\nmore = {}"),
        ("j 4", "> clip.py:4 in clip\n-> value += 1"),
        ("j 7", "*** cannot jump to line 7"),
        ("j 70", "*** there is no code at line 70 or after it"),
        ("u", "> clip.py:7"),
        ("j 4", "*** only the newest frame can jump"),
        ("d", "> clip.py:4"),
        ("ll", "2     @functools.cache"),
    ]
    _, output = piped(debug, ["-b", "5", "clip.py"], *(command for command, _ in session))
    for (command, expected), answer in zip(session, answers(output), strict=False):
        assert answer.startswith(expected), (command, output)
    assert "4  ->     value += 1\n   5 B " in output and "   7  " not in output
    assert "got 6" in output


def test_a_comma_in_a_files_name_and_a_private_parameter(debug):
    debug.write("a, b.py", "class Box:\n    def put(self, __x):\n        pass\nBox().put(3)\n")
    _, output = piped(debug, ["-b", "a, b.py:3, __x in (3, 4)", "a, b.py"], "a")
    assert "_Box__x = 3" in output


def test_explicit_stops_in_threads_and_workers_land_at_the_prompt(debug):
    debug.write(
        "stops.py",
        "import multiprocessing, pdb, threading\n"
        "def in_thread(where):\n"
        "    pdb.set_trace()\n"
        "def in_worker(where):\n"
        "    breakpoint()\n"
        "if __name__ == '__main__':\n"
        "    spawn = multiprocessing.get_context('spawn')\n"
        "    for each in (threading.Thread(target=in_thread, args=['thread']),\n"
        "                 spawn.Process(target=in_worker, args=['worker'])):\n"
        "        each.start()\n"
        "        each.join()\n",
    )
    status, output = piped(debug, ["stops.py"], "c", "p where", "c", "p where", "c")
    assert answers(output)[1::2] == ["'thread'", "'worker'"]
    assert status == 0 and "Error" not in output


def test_every_waiting_hit_is_shown_and_a_crash_stops(debug):
    debug.write(
        "many.py",
        "import threading\n"
        "def visit(number):\n"
        "    return number\n"
        "threads = [threading.Thread(target=visit, args=[n]) for n in range(4)]\n"
        "[each.start() for each in threads], [each.join() for each in threads]\n"
        "raise ValueError('bad \\x1b[2J')\n",
    )
    status, output = piped(debug, ["-b", "many.py:3", "many.py"], *["p number", "c"] * 4, "c")
    assert sorted(answers(output)[0:8:2]) == ["0", "1", "2", "3"]
    assert "stopped: exception" in answers(output)[7] and "\x1b" not in answers(output)[7]
    assert status == 1


def test_the_program_gets_its_own_arguments(debug):
    debug.write("queue.py", "raise SystemExit('the debugger imported this')")
    code = "import sys; print(ascii(sys.argv[1:]))"
    status, output = piped(debug, ["-c", code, "-b", "--", "", "a b", "\udcff"])
    assert ascii(["-b", "--", "", "a b", "\udcff"]) in output
    assert status == 0


def test_attach_leaves_the_job_running_and_can_come_back(debug):
    script = debug.write("count.py", COUNTING.replace("raise", "input(); double(9); raise"))
    job = debug.listen(script)
    status, output = piped(debug, ["attach", job.port], "b count.py:3", "c", "p result", "q")
    assert (status, answers(output)[2]) == (0, "0")

    terminal = Terminal(debug, "attach", job.port, "-b", "count.py:3, number == 9")
    terminal.expect("Breakpoint 1")
    job.stdin.write("\n")
    job.stdin.flush()
    terminal.expect()
    terminal.type("c\n")
    assert terminal.finish() == job.finish() == 5


def test_sigterm_reaches_the_program(debug):
    script = debug.write(
        "graceful.py",
        "import signal, sys, time\n"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(9))\n"
        "while True:\n"
        "    time.sleep(0.01)\n",
    )
    terminal = Terminal(debug, "-b", "4", script)
    terminal.expect()
    terminal.process.terminate()
    assert terminal.finish() == 9


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["missing.py"], "cannot run missing.py: no such file"),
        (["-b", "other.py:1", "count.py"], "there is no file other.py"),
        (["-b", "count.py", "count.py"], "Say count.py:LINE"),
        (["--catch", "all", "count.py"], "there is no filter 'all'. The filters are raised, "),
        (["--logpoint", "3", "count.py"], "a message is missing"),
        (["--listen", "0", "--catch", "raised", "count.py"], "--catch is for the terminal"),
        (["attach", "http"], "'http' is not a port"),
        (["--listen", "0", "-b", "1", "count.py"], "-b is for the terminal debugger"),
    ],
)
def test_bad_command_lines(debug, words, complaint):
    debug.write("count.py", COUNTING)
    status, output = piped(debug, words)
    assert status != 0 and complaint in output and "got" not in output


def test_a_new_subcommand_gives_way_to_a_script_and_an_old_one_does_not(debug):
    assert "dapdbg doctor" in piped(debug, ["--help"])[1]
    for name in ("doctor", "stacks"):
        debug.write(name, "import sys; print('my own', sys.argv[1:])")
    assert "my own ['--help']" in piped(debug, ["doctor", "--help"])[1]
    assert "usage: dapdbg stacks" in piped(debug, ["stacks", "--help"])[1]
