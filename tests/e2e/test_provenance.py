"""Following a sample from its file, through wrappers and transforms, to the training step."""

import json
import re

import pytest
from harness import PROGRAMS, RequestError, both_backends, line_of
from harness.stages import copy, edit, position, restart

CUT, GREY = "photos/dog/003.jpg", "photos/cat/005.jpg"
OFFLINE = {"HF_HUB_OFFLINE": "1"}


@pytest.mark.new_libraries
@pytest.mark.parametrize(
    ("workers", "steps"), [("0", "normalize"), ("2", "normalize"), ("2", "plain")]
)
def test_each_stop_names_the_file_and_the_transform(debug, workers, steps):
    job = debug.launch("photos.py", args=[workers, steps], cwd=str(debug.folder))
    seen = {}
    for stop in job.stops():
        known = position(stop)
        assert stop.evaluate("[each.split('[')[0] for each in pipeline.indices]") == str(
            ["Augmented", "Subset", "ImageFolder"]
        )
        assert stop.evaluate("pipeline.source in pipeline.sources") == "True"
        line = stop.event["text"].splitlines()[-1]
        assert f" (via Augmented[{known['sampler_index']}] → Subset[" in line
        seen[line.partition(" (via")[0]] = known["stage"], known["sample"], known.get("transform")
        stop.evaluate("pipeline.skip()")
    grey = {
        "normalize": {
            f"{GREY} · ImageFolder[5] · Compose[3] Normalize": (
                "'fetch'",
                "5",
                "'Compose[3] Normalize'",
            )
        },
        "plain": {f"{GREY} · ImageFolder[5]": ("'collate'", "5", None)},
    }
    assert seen == {f"{CUT} · ImageFolder[11]": ("'fetch'", "11", None), **grey[steps]}
    first, second = map(json.loads, job.stdout.splitlines())
    assert (job.finish(), len(first), sum(first), second) == (0, 4, 14, first)
    assert len(job.events("stopped")) == 2


@pytest.mark.new_libraries
@pytest.mark.parametrize(("workers", "steps"), [("0", "plain"), ("2", "normalize")])
def test_one_pass_lists_exactly_the_bad_files(debug, workers, steps):
    log = debug.write("bad files.jsonl", '{"source": "from an earlier run"}\n')
    process = debug.listen("photos.py", workers, steps, wait=False, flags=["--skip-failures", log])
    assert process.finish() == 0, process.err
    assert [sum(json.loads(line)) for line in process.out.splitlines()] == [14, 14]
    entries = sorted(map(json.loads, log.read_text().splitlines()), key=lambda each: each["sample"])
    assert [(each["source"], each["sample"]) for each in entries] == [(GREY, 5), (CUT, 11)]
    assert "truncated" in entries[1]["error"]
    assert "skipped 2 failing" in process.err and f"  {CUT}: OSError" in process.err


@pytest.mark.new_libraries
def test_a_bad_label_under_trainer_leads_back_to_its_row(debug):
    job = debug.launch("trainer_labels.py", cwd=str(debug.folder), env=OFFLINE)
    stop = job.next_stop()
    assert stop.mark == "loss"
    rows = json.loads(stop.evaluate("number.int().flatten().tolist()"))
    assert stop.evaluate("pipeline.samples") == str(rows) and 21 in rows
    assert f"The batch in hand has {', '.join(f'row {row}' for row in rows)}." in stop.event["text"]
    assert "Sample 21 has that label: row 21." in stop.event["text"]

    stop.evaluate("pipeline.fetch(21)")
    stop = job.next_stop()
    assert (stop.mark, stop.locals["index"], position(stop)["source"]) == ("row", "21", "'row 21'")
    stop = stop.step()
    assert stop.evaluate("row['label']") == "7"
    stop.resume()
    stop = job.next_stop()
    assert (stop.mark, stop.reason, stop.evaluate("pipeline.samples")) == (
        "loss",
        "exception",
        str(rows),
    )
    stop.resume()
    assert job.finish() == 1


@both_backends
def test_the_step_knows_its_batch_and_a_console_call_can_be_stepped_through(debug):
    place = {"at": "step", "condition": "pipeline.epoch == 0 and 2 in pipeline.samples"}
    job = debug.launch("skipping.py", args=["consumed"], break_at=[{**place, "hitCondition": "1"}])
    stop = job.next_stop()
    assert (position(stop)["batch"], position(stop)["samples"]) == ("1", "[0, 2, 4]")
    assert (
        stop.evaluate("[each['samples'] for each in pipeline.history()]")
        == "[[5, 3, 1], [0, 2, 4]]"
    )
    with pytest.raises(RequestError, match=r"as in `fetch\(0\)`"):
        stop.evaluate("pipeline.fetch(9)")
    with pytest.raises(RequestError, match="has been made already"):
        stop.evaluate("pipeline.leave_out(2)")

    job.break_at("divide")
    stop.evaluate("numbers = Numbers(9, [8])")
    stop.evaluate("%debug numbers[8]")
    stop = job.next_stop()
    assert (stop.mark, stop.locals["index"]) == ("entry", "8")
    for reason in ("breakpoint", "exception"):
        stop.resume()
        stop = job.next_stop()
        assert (stop.mark, stop.reason) == ("divide", reason)
    job.break_at()
    stop.resume()

    stop = job.next_stop()
    assert stop.mark == "step" and "numbers[8] raised ZeroDivisionError" in job.console
    stop.evaluate("pipeline.fetch(3)")
    job.next_stop().resume()
    job.next_stop().resume()
    plain = debug.plain("skipping.py", "consumed")
    assert (job.finish(), job.stdout) == (plain.finish(), plain.out)
    assert "sample 3 gave 3.0" in job.console


@both_backends
def test_with_no_worker_a_failure_can_be_replayed_unless_the_program_handles_it(debug):
    program = copy(debug, PROGRAMS / "skipping.py")
    job = debug.launch(program, args=["handled", "alone", "passed_on"])
    stop = job.next_stop()
    assert (stop.mark, job.stdout) == ("divide", "handled\n")
    stop.evaluate("pipeline.leave_out()")
    stop.resume()
    stop = job.next_stop()
    edit(program, " / (index not in self.bad)", "")
    restart(stop).resume()
    assert (job.finish(), job.stdout) == (0, "handled\n[[0], [2, 3]]\n[[0, 1], [2, 3]]\n")


@both_backends
def test_a_skipped_sample_stays_out_in_every_epoch_and_in_a_shuffled_stream(debug):
    job = debug.launch("skipping.py", args=["epochs", "stream"])
    assert [stop.evaluate("pipeline.skip() and pipeline.stage") for stop in job.stops()] == [
        "'fetch'",
        "'collate'",
    ]
    assert job.stdout == "[[0, 1], [2], [4, 5]]\n" * 3 + "[0, 1, 2, 3, 5]\n" * 2


def test_skipping_failures_drops_no_batch_and_gives_up_on_a_fault_in_the_code(debug):
    job = debug.launch("skipping.py", args=["shapes_of_loader", "hopeless"], cwd=str(debug.folder))
    stop = job.next_stop()
    stop.evaluate("pipeline.skip_failures()")
    stop.resume()
    stop = job.next_stop()
    assert job.stdout == "[[2], [2, 3]]\n[0, 2, 2]\n[[0, 1], [3]]\n"
    assert position(stop)["sample"] == "40" and "No more are skipped" in job.console
    stop.resume()
    assert job.finish() == 1 and "skipped 24 failing" in job.console
    logged = (debug.folder / "skipped.jsonl").read_text().splitlines()
    assert [json.loads(line)["sample"] for line in logged[:5]] == [0, 1, 1, 2, 0]


def test_a_streams_good_batch_says_which_item_of_two_is_odd(debug):
    log = debug.folder / "bad.jsonl"
    flags = ["--listen", "0", "--skip-failures", log]
    process = debug.start(*debug.command, *flags, PROGRAMS / "skipping.py", "pairs")
    assert (process.finish(), process.out) == (0, "[[0, 1], [3], [4], [6, 7]]\n" * 2), process.err
    assert {json.loads(line)["sample"] for line in log.read_text().splitlines()} == {2, 5}


def test_a_log_that_cannot_be_written_is_refused_before_the_job_starts(debug):
    process = debug.start(*debug.command, "--skip-failures", "no/folder.jsonl", "-c", "print(1)")
    assert (process.finish(), process.out) == (2, "")
    assert "no/folder.jsonl: No such file or directory" in process.err

    script = debug.write("train.py", "print(1)\n")
    process = debug.start(*debug.command, "--skip-failures", script, "config.yaml")
    assert (process.finish(), script.read_text()) == (2, "print(1)\n")
    assert "takes the name of its log first" in process.err


def test_only_a_samples_own_failure_is_skipped(debug):
    flags = ["--skip-failures", "log"]
    cases = ["array_batches", "preempted", "all_bad"]
    process = debug.listen("skipping.py", *cases, wait=False, flags=flags)
    assert (process.finish(), process.out) == (1, "570\npreempted\n")
    assert "ZeroDivisionError: float division by zero\ndapdbg: skipped 32 " in process.err


def test_no_other_loaders_sample_or_batch_is_taken_for_this_one(debug):
    job = debug.launch("skipping.py", args=["phases", "previewed"], break_at="step")
    stop = job.next_stop()
    stop.evaluate("pipeline.skip()")
    stop.resume()
    stop = job.next_stop()
    assert (job.stdout, position(stop)["samples"]) == ("[[0]]\n[[0, 1]]\n" * 2, "[0, 1, 0, 1]")
    with pytest.raises(RequestError, match="one of `sampler_index=1`, `sampler_index=3`"):
        stop.evaluate("pipeline.skip(1)")
    stop.evaluate("pipeline.fetch(sampler_index=3)")
    assert position(job.next_stop())["indices"] == "['ConcatDataset[3]', 'Numbers[1]']"


def test_the_terminal_steps_into_a_call_and_a_sample(debug):
    place = f"{PROGRAMS / 'skipping.py'}:{line_of('skipping.py', 'step')}"
    process = debug.start(*debug.command, "-b", place, PROGRAMS / "skipping.py", "consumed")
    typed = ["pipeline.fetch(3)", "p index * 100", "c", "debug show([])", "p loader, 5", "c"]
    output, _ = process.communicate("\n".join([*typed, "p len(values) * 7", "q", ""]))
    assert re.search(r"300\n.*sample 3 gave 3\.0.*\(\[\], 5\)\n.*21\n", output, re.DOTALL), output
