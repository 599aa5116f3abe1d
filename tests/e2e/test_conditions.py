"""A condition means what Python makes of it, though most hits are dismissed natively.

DAPDBG_SEEDS=100 tries that many sets of conditions on each interpreter.
"""

import json
import os
import random
import re
from collections import Counter

import pytest
from harness import PROGRAMS, both_backends, every_python

PLACE = "    # The test puts a line for each condition here.\n"

VARIABLES = ["a", "b", "shared", "limit"]
CONSTANTS = ["0", "1", "2", "7", "-7", "50", "0.5", "-0.0", "9007199254740993", "None", "True"]
CONSTANTS += ["'a'", "''", "-1", "9223372036854775807"]
FORMS = [
    *(f"X {operator} X" for operator in ("+", "-", "*", "/", "//", "%", "&", "and", "or")),
    *("-X", "not X", "len(V)", "V.size", "V[0]", "V[-3]", "V['a']", "V[X]"),
    *("V.startswith(X)", "V.endswith('.jpg')"),
]
TESTS = [
    *(f"X {operator} X" for operator in ("<", "<=", "==", "!=", ">", ">=", "in", "not in")),
    *("X < X <= X", "X is None", "X is not None", "X is True", "X is not False", "X"),
    *("X in (1, 'a', None)", "X not in [7, -7.5]", "X in {0, 2}", "X in (1, X)"),
]
COMMON = [
    "a == -7",
    "len(a) > 50 and b % 2 == 0",
    "a // b == -4",
    "a % b == 53",
    "a == 9007199254740992.0",
    "(a & b) is True",
    "a and missing",
    "not __debug__",
]


def random_condition(chance):
    def fill(form, depth):
        return re.sub("[XV]", lambda hole: operand(hole[0], depth), form)

    def operand(hole, depth):
        if hole == "V" or depth == 0 or chance.random() < 0.5:
            return chance.choice(VARIABLES if hole == "V" or chance.random() < 0.6 else CONSTANTS)
        # A product of a list and a huge number would take all memory.
        form = chance.choice(FORMS).replace("X * X", "(X - 0) * (X - 0)")
        return f"({fill(form, depth - 1)})"

    return fill(chance.choice(TESTS), 2)


@every_python
@pytest.mark.parametrize("seed", range(int(os.environ.get("DAPDBG_SEEDS", "1"))))
def test_a_condition_holds_and_has_effects_just_where_it_does_in_python(debug, seed):
    chance = random.Random(f"{debug.version} {seed}")
    conditions = COMMON + [random_condition(chance) for _ in range(100)]
    head, tail = (PROGRAMS / "random_conditions.py").read_text().split(PLACE)
    path = debug.write("judged.py", head + "    number += 0\n" * len(conditions) + tail)
    first_line = head.count("\n") + 1
    logpoints = [
        {"at": first_line + at, "condition": condition, "logMessage": f"true {at} for {{number}}"}
        for at, condition in enumerate(conditions)
    ]
    listed = debug.write("conditions.json", json.dumps(conditions))
    job = debug.launch(path, args=[str(listed), "300"], break_at=logpoints)
    assert job.finish() == 0, job.stderr
    expected, found = (
        set(re.findall(r"true (\d+) for (\d+)", it)) for it in (job.stdout, job.console)
    )
    assert len(expected) > 1000
    assert [(conditions[int(at)], number) for at, number in sorted(expected ^ found)] == []


@both_backends
def test_pipeline_names_each_sample_where_the_journal_answers_for_it(debug):
    """A condition that is wrongly dismissed loses a line, and a wrong value changes one."""
    agrees = "pipeline.sample == sample and pipeline.item == item and pipeline.worker == worker"
    log = {
        "at": "note",
        "condition": f"{agrees} and pipeline.stage == 'fetch' and pipeline.epoch == 0",
        "logMessage": "saw {pipeline.sample} {pipeline.item} {pipeline.worker}",
    }
    job = debug.launch("numbered_samples.py", break_at=log)
    assert job.finish() == 0, job.stderr
    expected, found = (Counter(re.findall("saw .*", it)) for it in (job.stdout, job.console))
    assert expected.total() > 1000
    assert found == expected
