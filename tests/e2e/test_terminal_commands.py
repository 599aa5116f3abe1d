"""What the terminal has in common with an editor and with pdb."""

import re

from harness import both_backends
from harness.terminal import Terminal, answers, piped

LOOP = """\
import json
def total(count):
    result = 0
    for index in range(count):
        result += index
    result *= 2
    return result
class Box: pass
print("got", total(10), list(map(total, [2, 3])))
"""


def check(debug, words, session):
    """Each answer must match its pattern. Returns all the output."""
    _, output = piped(debug, words, *(command for command, _ in session))
    for (command, expected), answer in zip(session, answers(output), strict=True):
        assert re.search(expected, answer), (command, output)
    return output


@both_backends
def test_catch_and_just_my_code(debug):
    debug.write(
        "parse.py",
        "import json\n"
        "for action in (lambda: {}['key'], lambda: int('x'), lambda: json.loads('?')):\n"
        "    try:\n"
        "        action()\n"
        "    except Exception:\n"
        "        pass\n"
        "json.dumps(1)\n"
        "raise SystemError('not caught')\n",
    )
    session = [
        ("p __exception__", "^ValueError"),
        ("catch", r"raised +on .*Condition: ValueError, !KeyError\nuncaught +off(.|\n)*worker +on"),
        ("catch non-finite", r"^nonFinite +on"),
        ("catch nonFinite, 3", r"\*\*\* the filter nonFinite takes no condition"),
        ("catch slowSample 500", "Condition: 500"),
        ("justmycode off", "justmycode is off"),
        ("c", r"stopped: exception(.|\n)*decoder.py:\d+ in raw_decode"),
        ("uncatch raised", r"^raised +off"),
        ("justmycode on", "justmycode is on"),
        ("b parse.py:7", "Breakpoint 1"),
        ("c", "parse.py:7"),
        ("justmycode maybe", r"\*\*\* expected on or off"),
        ("justmycode off", "is off"),
        ("s", r"__init__.py:\d+ in dumps"),
        ("c", "SystemError: not caught"),
    ]
    flags = ["--catch", "raised, ValueError, !KeyError", "--uncatch", "uncaught"]
    assert check(debug, [*flags, "parse.py"], session).count("stopped: exception") == 2

    session = [("s", "in dumps"), ("justmycode", "is off")]
    check(debug, ["--no-just-my-code", "-b", "7", "parse.py"], session)


@both_backends
def test_ignore_and_until(debug):
    debug.write("loop.py", LOOP)
    session = [
        ("ignore 1 9", "ignores 9 hits"),
        ("ignore 1 3", "ignores 3 hits"),
        ("c", "loop.py:5"),
        ("p index", "^4$"),
        ("c", "loop.py:5"),
        ("p index", "^5$"),
        ("b", "^Breakpoint 1 at loop.py:5, hit 6 times$"),
        ("ignore 1 x", r"\*\*\* expected a number"),
        ("cl", "Cleared"),
        ("until 2", r"\*\*\* line 2 is not after"),
        ("until", "^> loop.py:6 in total\n-> result \\*= 2$"),
        ("p result", "^45$"),
        ("tbreak 3", "Breakpoint 2"),
        ("c", "loop.py:3"),
        ("until 7", "^> loop.py:7 in total"),
        ("p count", "^2$"),
        ("until", "^> loop.py:9 in <module>"),
        ("locals", "modules: json\nfunctions: total\nclasses: Box$"),
        ("help", "%continue(.|\n)*%all EXPRESSION"),
    ]
    assert "got 90 [2, 6]" in check(debug, ["-b", "5", "loop.py"], session)


def test_until_does_not_run_on_through_a_librarys_next_call(debug):
    debug.write(
        "calls.py",
        "import heapq\n"
        "def key(number):\n"
        "    return -number\n"
        "print(heapq.nsmallest(2, [5, 6, 7, 8], key=key))\n",
    )
    session = [("cl", "Cleared"), ("until", "calls.py:3 in key"), ("p number", r"^6\n")]
    check(debug, ["-b", "3", "calls.py"], session)


def test_logpoints_and_breakpoint_commands(debug):
    debug.write("loop.py", LOOP)
    _, output = piped(
        debug,
        ["--logpoint", "6, sum {result:03}, of {count}", "-b", "3", "loop.py"],
        *["logpoint 5, at {index}", "condition 3 index == 9", "commands 3"],
        *[
            "b 7",
            "commands",
            "silent",
            "if count == 2:",
            "    result = -1",
            "",
            "p count + 100",
            "c",
        ],
        *["commands 1", "p 'entered'", "end", "c", "cl 1", "c"],
    )
    assert "*** 3 is a logpoint" in output and "loop.py:7 in total" not in output
    shown = re.findall(r"^(?:at \d|sum .*|1\d\d|'entered'|got .*)$", output, re.MULTILINE)
    assert shown == [
        *["at 9", "sum 045, of 10", "110", "'entered'"],
        *["sum 001, of 2", "102", "sum 003, of 3", "103", "got 90 [-1, 6]"],
    ]


def test_ctrl_c_ends_until_and_commands_that_continue(debug):
    debug.write("spin.py", "turns = 0\nwhile True:\n    turns += 1\n    print('turn', turns)\n")
    terminal = Terminal(debug, "-b", "4", "spin.py")
    terminal.expect()
    terminal.type("commands\n")
    terminal.expect("(com) ")
    terminal.run("c")
    terminal.type("c\n")
    terminal.expect("turn 5")
    terminal.type("\x03")
    terminal.expect()
    assert "Cleared" in terminal.run("cl")
    turns = int(terminal.run("p turns"))
    terminal.type("until 9\n")
    terminal.expect(f"turn {turns + 5}")
    terminal.type("\x03")
    assert "> spin.py:" in terminal.expect()
    terminal.type("q\n")
    terminal.finish()


def test_a_worker_shows_its_origin_and_its_whole_pipeline(debug):
    debug.write(
        "load.py",
        "import json, torch\n"
        "class Rows(torch.utils.data.Dataset):\n"
        "    def __len__(self): return 4\n"
        "    def __getitem__(self, index):\n"
        "        return json.loads('?' if index == 3 else '1')\n"
        "def build():\n"
        "    return torch.utils.data.DataLoader(Rows(), 2, num_workers=1)\n"
        "list(build())\n",
    )
    session = [
        ("c", r"stopped: exception(.|\n)*> load.py:5 in __getitem__"),
        (
            "where",
            r"(?s)^Started from\n  load.py:8 in <module>.*"
            r"built at\n  load.py:8 in <module>\n.*\n  load.py:7 in build\n.*"
            r"In this thread\n.*> load.py:5 in __getitem__",
        ),
        ("p pipeline", r"(?s)^stage = .*\nworker = 0\n.*sample = 3\n"),
        ("%all 6 * 7", "DataLoader worker 0 +42"),
        ("uncatch", r"uncaught +off"),
        ("%continue", "JSONDecodeError"),
    ]
    check(debug, ["load.py"], session)
