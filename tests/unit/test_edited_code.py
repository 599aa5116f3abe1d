"""Matching a file's old functions and lines with those of its edited text."""

import types

import pytest
from dapdbg._pipeline.reload import bodies, old_code
from dapdbg._state import moved_lines


@pytest.fixture
def build(tmp_path):
    return lambda *lines: compile("\n".join(lines), str(tmp_path / "edited.py"), "exec")


def plan(old, new, running=()):
    names = {}
    exec(old, names)
    functions = {name: each for name, each in names.items() if type(each) is types.FunctionType}
    running = [functions[name].__code__ for name in running]
    found = bodies.plan(list(functions.values()), new, [old], running)
    for function, code in found.changes:
        function.__code__ = code
    return found, names


def test_lambdas_keep_their_order_when_edited_and_their_bodies_when_moved(build):
    old = build("one = lambda: 1", "two = lambda: 2")
    _, names = plan(old, build("one = lambda: 10", "two = lambda: 2"))
    assert (names["one"](), names["two"]()) == (10, 2)
    _, names = plan(old, build("two = lambda: 2", "one = lambda: 1"))
    assert (names["one"](), names["two"]()) == (1, 2)


def test_a_lambda_that_cannot_be_told_from_a_new_one_keeps_its_code(build):
    found, names = plan(build("one = lambda: 1"), build("new = lambda: 5", "one = lambda: 10"))
    assert (names["one"](), len(found.doubts)) == (1, 1)


def test_a_new_parameter_is_taken_unless_an_old_caller_is_under_way(build):
    old = build("def scale(x): return x", "def loop(): return scale(1)")
    new = build("def scale(x, by): return x * by", "def loop(): return scale(1, 3)")
    assert plan(old, new)[1]["loop"]() == 3
    found, _ = plan(old, new, running=["loop"])
    assert [why for _, why in found.refusals] == [
        "scale cannot take its edit: its parameters changed, and loop, which calls it, is under way"
    ]


def test_a_first_super_is_refused(build):
    old = build("class A:", "  def f(self): return 1", "f = A.f")
    found, _ = plan(old, build("class A:", "  def f(self): return super().f()"))
    assert "captures other variables" in found.refusals[0][1] and not found.changes


def test_old_lines_follow_an_insertion_a_change_and_a_removal(build):
    old = build("a = 1", "b = f(a, 2)", "gone()", "print(a)", "print(b)")
    new = build("import os", "", "a = 1", "b = f(a, 3)", "print(a)", "print(b)")
    changes = old_code.renumber([old], new)
    assert [moved_lines.in_file(old, line) for line in range(1, 6)] == [3, 4, 4, 5, 6]
    assert [moved_lines.in_code(old, line) for line in (1, 4, 6)] == [None, 2, 5]
    assert changes[id(old)] == [(1, True), (4, False)]


def test_moving_a_function_changes_nothing_in_it(build):
    body = ["def f(x):", "  for y in x:", "    print(y)"]
    old, new = build(*body), build("", "", *body)
    assert old_code.work_of(old) == old_code.work_of(new)
    assert not any(old_code.renumber([old], new).values())
