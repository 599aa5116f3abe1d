"""Breakpoints in a file that the job knows by another name, or runs from a copy."""

import pytest
from harness import both_backends

MODEL = """def forward(x):
    y = x + 1  # @forward
    return y  # @next
"""
MAIN = """import sys
sys.path.insert(0, sys.argv[1])
from nets.model import forward
forward(1)
forward(2)
"""


def launch(debug, folder, text=MODEL, own="project/src/nets/model.py"):
    """The job imports from `folder`, and the breakpoint is in the user's own file."""
    own = debug.write(own, MODEL)
    debug.write(f"{folder}/nets/model.py", text)
    job = debug.adapter()
    main = debug.write("main.py", MAIN)
    job.request("launch", program=str(main), args=[str(debug.folder / folder)])
    job.program = own
    return job.configure("forward"), own


@both_backends
@pytest.mark.parametrize("folder", ["venv/site-packages", "hub/modules/transformers_modules/3f2a"])
def test_a_breakpoint_fires_in_a_copy_and_shows_the_own_file(debug, folder):
    job, own = launch(debug, folder)
    stop = job.next_stop()
    assert (stop.path, stop.mark, stop.locals["x"]) == (str(own), "forward", "1")
    assert "presentationHint" not in stop.frames[0]
    job.break_at()
    stop = stop.step()
    assert (stop.path, stop.mark) == (str(own), "next")
    stop.resume()
    assert job.finish() == 0


@both_backends
@pytest.mark.parametrize(
    ("folder", "text", "reason"),
    [
        ("venv/site-packages", MODEL.replace("1", "2"), "differs from this file"),
        ("snapshot", MODEL, "may not be a copy of it"),
    ],
    ids=["stale", "unsure"],
)
def test_a_breakpoint_says_why_it_does_not_fire_in_a_namesake(debug, folder, text, reason):
    job, _ = launch(debug, folder, text)
    assert job.finish() == 0
    marked = job.events("breakpoint")[-1]["breakpoint"]
    assert not marked["verified"]
    assert f"{debug.folder}/{folder}/nets/model.py" in marked["message"]
    assert reason in marked["message"]
    assert job.console.count(reason) == 1


@both_backends
def test_another_module_of_the_same_name_is_left_alone(debug):
    job, _ = launch(debug, "venv/site-packages", "forward = abs\n", own="project/model.py")
    assert (job.finish(), job.events("breakpoint"), job.console) == (0, [], "")


RELATIVE = """import os, runpy, sys
steps = []
for folder in ("one", "two"):
    os.chdir(os.path.join(sys.path[0], folder))
    steps.append(runpy.run_path("step.py"))
os.chdir("/")
print("moved", flush=True)
sys.stdin.readline()
for each in steps:
    each["forward"](1)
"""


@both_backends
def test_code_with_a_relative_name_keeps_its_file_after_a_chdir(debug):
    one, two = (debug.write(f"{name}/step.py", f"{MODEL}# {name}\n") for name in ("one", "two"))
    process = debug.listen(debug.write("main.py", RELATIVE))
    process.program = one
    job = debug.attach(process, break_at="forward")
    process.read_until("moved")
    job.break_at("next", file=two)
    process.stdin.close()
    assert [(stop.path, stop.mark) for stop in job.stops()] == [
        (str(one), "forward"),
        (str(two), "next"),
    ]


@both_backends
def test_a_later_client_finds_it_from_the_folder_that_the_job_started_in(debug):
    one = debug.write("one/step.py", MODEL)
    main = debug.write("main.py", RELATIVE.replace('("one", "two")', '["one"]'))
    process = debug.listen(main, wait=False, cwd=one.parent)
    process.read_until("moved")
    process.program = one
    job = debug.attach(process, break_at="forward")
    process.stdin.close()
    assert [(stop.path, stop.mark) for stop in job.stops()] == [(str(one), "forward")]
