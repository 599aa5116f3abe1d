"""What the table of libraries has no cell for."""

import json
import time

import pytest
from harness import PROGRAMS
from harness.client import RequestError
from harness.stages import position, restart

PROGRAM = "library_cases.py"


def launch(debug, *arguments, **settings):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(debug.folder)}
    return debug.launch(PROGRAM, args=arguments, cwd=str(debug.folder), env=offline, **settings)


def test_a_stopped_joblib_worker_survives_another_tasks_failure(debug):
    job = launch(debug, "failure_beside_a_stop", break_at="held", filters=[])
    stop = job.next_stop()
    time.sleep(0.5)  # The parent learns of a stop 0.1 s late.
    debug.gate.open()
    job.wait_for_output("will be terminated by its parent once it goes on")
    assert stop.evaluate("fold, pipeline.task") == "(1, 'score')"
    assert restart(stop).mark != "held"
    job.break_at()
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "the end\n")


def test_a_stopped_grain_worker_outlives_its_iterator(debug):
    job = launch(
        debug, "closed_beside_a_stop", break_at={"at": "linger", "condition": "number == 1"}
    )
    stop = job.next_stop()
    time.sleep(0.5)
    debug.gate.open()
    job.wait_for_output("will be terminated by its parent once it goes on")
    assert stop.evaluate("number, pipeline.transform") == "(1, 'linger')"
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "0\n")


def test_only_the_failure_that_the_program_does_not_handle_stops(debug):
    job = launch(debug, "handled")
    stop = job.next_stop()
    job.wait_for_output("handled\nhandled\nhandled\n[(None,)]\n")
    assert (stop.mark, stop.evaluate("pipeline.task")) == ("invert", "'invert'")
    stop = restart(stop)
    stop.evaluate("label = 7")
    stop.resume()
    assert job.finish() == 0


def test_a_failure_that_polars_quotes_does_not_stop_again(debug):
    job = launch(debug, "groups")
    assert [stop.mark for stop in job.stops()] == ["invert"]
    assert "ComputeError" in job.stderr


def test_a_declared_stage(debug):
    marks = [{"at": "load", "condition": "pipeline.source == 'bb.jpg'"}, "send"]
    job = launch(debug, "declared", break_at=marks)
    stop = job.next_stop()
    assert position(stop) == {"stage": "'load'", "sample": "1", "source": "'bb.jpg'"}
    stop = stop.step()
    assert position(stop)["batch"] == "6"
    assert job.console.count("epoch='typo' of the stage 'load' failed: NameError") == 1
    stop = restart(stop)
    assert (stop.mark, stop.locals["index"]) == ("load", "1")
    stop.resume()
    stop = job.next_stop()
    with pytest.raises(RequestError, match="replay=False"):
        restart(stop)
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[5, 6]\nsent\n")


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("stage(len)", "TypeError: a stage needs a name"),
        ("stage('a', sample=3)", "TypeError: sample must be an expression in a string"),
        ("stage('a', sample='1 +')", "SyntaxError"),
        ("stage('a')(lambda: (yield))", "its body runs after its call has returned"),
    ],
)
def test_a_stage_that_is_wrongly_declared(debug, code, complaint):
    process = debug.start(debug.python, "-c", f"import dapdbg; dapdbg.{code}", env=debug.installed)
    assert process.finish() == 1 and complaint in process.err


def test_a_declared_stage_does_nothing_with_no_session(debug):
    process = debug.plain(PROGRAM, "declared", env=debug.installed)
    assert (process.finish(), process.out, process.err) == (0, "[5, 6]\nsent\n", "")


def test_webdatasets_bad_records_are_named_and_skipped(debug):
    job = launch(debug, "bad_records", "--all")
    seen = {}
    for _ in range(3):
        stop = job.next_stop()
        source = stop.evaluate("pipeline.source").strip("'")
        assert source in stop.event["text"]
        seen[source] = stop.event["text"].partition(":")[0], stop.evaluate("pipeline.stage")
        stop.evaluate("pipeline.skip()")
        stop.resume()
    assert seen == {
        "shard-0.tar: key 0003": ("ValueError", "'map'"),
        "shard-0.tar: key 0006": ("ZeroDivisionError", "'map'"),
        "shard-1.tar: key 0011": ("RuntimeError", "'collate'"),
    }
    stop = job.next_stop()
    assert "shard-1.tar: key 0011 has shape (3,), but shard-1.tar: key" in stop.event["text"]
    stop.resume()
    # A key that was skipped is left out of the other pipeline too.
    assert (job.finish(), job.stdout) == (1, "13 records\n13 records\n14 handled\n")


def test_skipping_failures_lists_webdatasets_bad_records(debug):
    log = debug.folder / "bad.jsonl"
    flags = ["--listen", "0", "--skip-failures", log]
    process = debug.start(*debug.command, *flags, PROGRAMS / PROGRAM, "bad_records")
    assert (process.finish(), process.out) == (0, "13 records\n13 records\n"), process.err
    assert sorted(json.loads(line)["source"] for line in log.read_text().splitlines()) == [
        "shard-0.tar: key 0003",
        "shard-0.tar: key 0006",
        "shard-1.tar: key 0011",
    ]


def test_hugging_faces_row_at_fault_is_named(debug):
    job = launch(debug, "bad_rows")
    texts = [stop.event["text"] for stop in job.stops()]
    expected = [
        "\nrow 9",
        "Only row 6 has None, in 'text'.",
        "/part-1.parquet: row 3",
        "/part-1.parquet: row 3",
        "At ['input_ids'], sample 6 has length 3, but sample 4 has length 2.\nrow 6",
        "At ['label'], sample 2 has type NoneType, but sample 0 has a number.\nrow 2",
    ]
    assert len(texts) == len(expected), texts
    for text, part in zip(texts, expected, strict=True):
        assert part in text
