"""Programs that could tell a debugger's wrappers from the real thing."""

from harness import both_backends, every_python


def check_same(debug, *cases):
    plain = debug.plain("unaware.py", *cases)
    job = debug.launch("unaware.py", args=cases)
    assert (job.finish(), job.stdout, job.console) == (plain.finish(), plain.out, "")
    assert plain.returncode == 0, plain.err
    return plain.out.splitlines()


@every_python
def test_the_standard_library_answers_as_it_does_alone(debug):
    lines = check_same(debug, "static_run", "own_console", "mocked")
    assert lines == ["ran", "staticmethod", "wrote True", "0 0 0"]


@both_backends
def test_libraries_answer_as_they_do_alone(debug):
    lines = check_same(debug, "dill_thread", "keyword_calls", "pickled_loader", "freed_cycle")
    assert (lines[0], lines[-2:]) == ("True", ["True", "None"])
