"""What an edit or a changed value has touched is never served to a later run as the old code's."""

import pytest
from harness import PROGRAMS, both_backends
from harness.stages import copy, edit, restart

OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}


@both_backends
@pytest.mark.parametrize("case", [["rows", "2"], ["memory"]], ids=["datasets", "joblib"])
def test_an_edit_leaves_nothing_in_the_cache(debug, case):
    program = copy(debug, PROGRAMS / "cached.py")
    job = debug.launch(program, args=case, env=OFFLINE)
    stop = job.next_stop()
    edit(program, 'len(row["text"])', 'len(row["text"] or "")')
    restart(stop).resume()
    assert (job.finish(), job.stdout) == (0, "[4, 4, 0, 4]\n")
    assert job.console.count("does not keep this result") == 1

    edit(program, ' or ""', "")
    plain = debug.plain(program, *case, env=OFFLINE)
    assert plain.finish() == 1 and "TypeError" in plain.err

    # Nor is what the next `map` made from that result served after another edit.
    if case == ["rows", "2"]:
        job = debug.launch(program, args=case, env=OFFLINE)
        stop = job.next_stop()
        edit(program, 'len(row["text"])', 'len(row["text"] or "abc")')
        restart(stop).resume()
        assert (job.finish(), job.stdout) == (0, "[4, 4, 6, 4]\n")


def test_a_value_that_is_set_leaves_nothing_in_the_cache_and_a_look_changes_nothing(debug):
    program = copy(debug, PROGRAMS / "cached.py")
    edit(program, "None, ", '"a", ')
    place = {"at": "measure", "hitCondition": "1"}
    job = debug.launch(program, args=["rows", "0"], env=OFFLINE, break_at=place)
    stop = job.next_stop()
    stop.evaluate("row = {'text': 'changed'}")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[14, 4, 2, 4]\n")

    # The first of these fills the cache, and the second reads it.
    for expected in (["'aa'"], []):
        job = debug.launch(program, args=["rows", "0"], env=OFFLINE, break_at=place)
        assert [stop.evaluate("row['text']") for stop in job.stops()] == expected
        assert (job.finish(), job.stdout) == (0, "[4, 4, 2, 4]\n")
