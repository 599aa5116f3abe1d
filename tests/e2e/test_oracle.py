"""The stops in a random program are those worked out from `sys.settrace` and the syntax tree.

DAPDBG_SEEDS=100 tries that many programs on each interpreter.
"""

import ast
import difflib
import json
import os
import random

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


@every_python
@pytest.mark.parametrize("seed", range(int(os.environ.get("DAPDBG_SEEDS", "1"))))
def test_stops_match_the_line_events_of_settrace(debug, seed):
    source = random_program(f"{debug.version} {seed}", functions=12)
    path = debug.write("random_program.py", source)
    recorder = debug.plain("record_lines.py", path)
    assert (recorder.finish(), recorder.err) == (0, "")
    threads = [hits_among(events, source) for events in json.loads(recorder.out)]

    chance = random.Random(seed)
    reached = sorted({line for hits in threads for line in hits if line > PRELUDE.count("\n")})
    job = debug.launch(path, break_at=[line for line in reached if chance.random() < 0.7])
    lines = {each["id"]: each["line"] for each in job.breakpoints}
    stops = {}
    for stop in job.stops():
        stops.setdefault(stop.thread, []).append(lines[stop.event["hitBreakpointIds"][0]])

    def spelled(sequences):
        text = source.split("\n")
        return [f"{line}: {text[line - 1].strip()}" for each in sorted(sequences) for line in each]

    expected = [[line for line in hits if line in lines.values()] for hits in threads]
    assert len(stops) == 3
    difference = "\n".join(difflib.unified_diff(spelled(expected), spelled(stops.values()), n=2))
    assert not difference, difference
    assert job.finish() == 0


@every_python
def test_a_function_of_one_line_stops_on_every_call(debug):
    source = "def double(x): return x * 2\nhalve = lambda x: x // 2\n"
    path = debug.write("short.py", source + "for x in range(5): halve(double(x))\n")
    job = debug.launch(path, break_at=[1, 2])
    assert [stop.function for stop in job.stops()] == ["<module>"] * 2 + ["double", "<lambda>"] * 5
