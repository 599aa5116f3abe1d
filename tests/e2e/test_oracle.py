"""The stops in a random program are those worked out from `sys.settrace` and the syntax tree.

DAPDBG_SEEDS=100 tries that many programs on each interpreter.
"""

import ast
import difflib
import json
import os
import random
import re

import pytest
from harness import every_python
from harness.random_program import PRELUDE, random_program


def hits_among(events, source):
    """Every line event, but for coming back to a statement's first line from its later lines."""
    later_lines = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.With | ast.AsyncWith):  # Each of its managers may come back.
            later_lines[node.lineno] = range(node.lineno, node.end_lineno + 1)
        elif isinstance(node, ast.Assign):
            later_lines[node.lineno] = range(node.lineno + 1, node.end_lineno + 1)
    return [line for line, before in events if before not in later_lines.get(line, ())]


class Oracle:
    def __init__(self, debug, seed, **size):
        self.source = random_program(f"{debug.version} {seed}", **size)
        self.path = debug.write("random_program.py", self.source)
        recorder = debug.plain("record_lines.py", self.path)
        assert (recorder.finish(), recorder.err) == (0, "")
        self._threads = [hits_among(events, self.source) for events in json.loads(recorder.out)]
        self._chance = random.Random(seed)

    def some_lines(self, share):
        reached = {line for hits in self._threads for line in hits if line > PRELUDE.count("\n")}
        return [line for line in sorted(reached) if self._chance.random() < share]

    def check(self, lines, threads):
        expected = [[line for line in hits if line in lines] for hits in self._threads]
        assert any(expected)
        difference = difflib.unified_diff(self._spelled(expected), self._spelled(threads), n=2)
        assert not (text := "\n".join(difference)), text[:3000]

    def _spelled(self, threads):
        text = self.source.split("\n")
        return [f"{line}: {text[line - 1].strip()}" for each in sorted(threads) for line in each]


every_seed = pytest.mark.parametrize("seed", range(int(os.environ.get("DAPDBG_SEEDS", "1"))))


@every_python
@every_seed
def test_stops_match_the_line_events_of_settrace(debug, seed):
    oracle = Oracle(debug, seed, functions=12)
    job = debug.launch(oracle.path, break_at=oracle.some_lines(0.7))
    lines = {each["id"]: each["line"] for each in job.breakpoints}
    stops = {}
    for stop in job.stops():
        stops.setdefault(stop.thread, []).append(lines[stop.event["hitBreakpointIds"][0]])
    assert len(stops) == 3
    oracle.check(lines.values(), stops.values())
    assert job.finish() == 0


@every_python
@every_seed
def test_logpoints_match_them_in_code_that_is_hot(debug, seed):
    """By then CPython has specialized the code, or before 3.12 a copy of it with probes runs."""
    oracle = Oracle(debug, seed, functions=30, calls=70)
    message = "hit {threading.current_thread().name} at "
    logpoints = [{"at": line, "logMessage": f"{message}{line}"} for line in oracle.some_lines(0.1)]
    job = debug.launch(oracle.path, break_at=logpoints)
    assert job.finish() == 0
    lines = {
        wanted["at"]: got["line"] for wanted, got in zip(logpoints, job.breakpoints, strict=True)
    }
    hits = {}
    for thread, line in re.findall(r"hit (.+) at (\d+)", job.console):
        hits.setdefault(thread, []).append(lines[int(line)])
    oracle.check(lines.values(), hits.values())


@every_python
def test_a_function_of_one_line_stops_on_every_call(debug):
    source = "def double(x): return x * 2\nhalve = lambda x: x // 2\n"
    path = debug.write("short.py", source + "for x in range(5): halve(double(x))\n")
    job = debug.launch(path, break_at=[1, 2])
    assert [stop.function for stop in job.stops()] == ["<module>"] * 2 + ["double", "<lambda>"] * 5
