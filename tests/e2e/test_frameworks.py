from collections import defaultdict

import pytest
from harness import EXAMPLES, PROGRAMS, both_backends

TF_MARKS = ["py_function", "numpy_function", "from_generator", "nested"]


def check_tf_data(debug):
    """Each way of running Python in tf.data stops once for each element, on the user's line."""
    job = debug.launch("tf_data_cases.py", args=["debug-mode"], break_at="debug-mode")
    assert [stop.evaluate("int(x)") for stop in job.stops()] == ["1", "2", "3"]
    assert (job.finish(), job.stdout) == (0, "[2, 3, 4]\n")

    job = debug.launch("tf_data_cases.py", args=["graph-mode"], break_at=TF_MARKS)
    seen = defaultdict(list)
    for stop in job.stops():
        assert stop.path == str(PROGRAMS / "tf_data_cases.py")
        seen[stop.mark].append(int(stop.evaluate("int(x)")))
    assert {mark: sorted(values) for mark, values in seen.items()} == {
        **{mark: [1, 2, 3] for mark in TF_MARKS},
        "py_function": [1, 1, 2, 2, 3, 3],
    }
    assert (job.finish(), job.stdout) == (0, "[2, 3, 4]\n" * 5)


@both_backends
def test_tf_data_stops_once_for_each_element(debug):
    check_tf_data(debug)


@both_backends
def test_stepping_in_autographs_copy_follows_the_users_lines(debug):
    job = debug.launch("tf_data_cases.py", args=["graph-mode"], break_at="nested")
    stop = job.next_stop()
    assert (stop.function, list(stop.locals)) == ("body", ["x"])
    job.break_at()
    route = []
    for _ in range(3):
        stop = stop.step()
        route.append((stop.mark, stop.function))
    assert route == [(mark, "body") for mark in ("nested-if", "nested-branch", "nested-return")]


@both_backends
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_dataloader_workers_stop_as_often_as_they_run(debug, method):
    job = debug.launch("torch_loader.py", args=[method], break_at=["getitem", "collate"])
    seen = [
        (stop.evaluate("index" if stop.mark == "getitem" else "samples"), stop.thread)
        for stop in job.stops()
    ]
    assert sorted(value for value, _ in seen) == [*"012345", "[0, 1]", "[16, 25]", "[4, 9]"]
    assert len({thread for _, thread in seen}) == 2
    assert (job.finish(), job.stdout) == (0, "[[0, 1], [4, 9], [16, 25]]\n")


def test_the_dataloader_example_stops_in_collate(debug):
    job = debug.launch(EXAMPLES / "dataloader_collate.py", break_at=19)
    assert [stop.evaluate("list(images.shape)") for stop in job.stops()] == ["[2, 3, 32, 32]"] * 4
