"""`dapdbg replay`. Each program fails only for the random numbers that its first run drew."""

import json
import re
import shutil
import zipfile

import pytest
from harness import PROGRAMS, both_backends, every_python, line_of
from harness.stages import edit, position, restart
from harness.terminal import Terminal, answers, piped

CAME_BACK = "the recorded failure has come back"
TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]


def record(debug, program, *arguments, launcher=(), env=None):
    """Runs a copy of the program until it fails, and returns that copy."""
    for name in (program, "doom.py"):
        shutil.copy(PROGRAMS / name, debug.folder)
    words = ["record", "--to", "night", "--", debug.python, *launcher, program, *arguments]
    status, output = piped(debug, words, env=env)
    assert status != 0, output
    assert doomed(debug), output
    return debug.folder / program


def doomed(debug):
    return (debug.folder / "doomed").read_text()


def replay(debug, *commands, flags=(), **options):
    return piped(debug, ["replay", "night", "--yes", *flags], *commands, "quit", **options)[1]


def at(program, mark):
    return f"{program.name}:{line_of(program, mark)} in "


def test_a_crop_of_the_fourth_epoch_is_made_again_and_then_mended(debug):
    program = record(debug, "random_crops.py")
    terminal = Terminal(debug, "replay", "night")
    shown = terminal.expect("Run it? [y/N] ")
    assert f"Command:  {debug.python} random_crops.py\n" in shown
    assert re.search(r"Stops at: sample 7321 in epoch 3 of DataLoader of Crops \(", shown)
    terminal.type("y\n")
    assert at(program, "crop") in terminal.expect()
    assert terminal.run("p index, self.epoch, pipeline.epoch") == "(7321, 3, 3)"
    for _ in range(2):
        terminal.run("next")
        terminal.run("next")
        assert terminal.run("p corner") == doomed(debug)
        assert at(program, "crop") in terminal.run("replay")

    assert CAME_BACK in terminal.run("continue")
    edit(program, "doom.check(corner, is_time=True)", "print('kept', corner, flush=True)")
    terminal.run("replay")
    outcome = terminal.run("continue")
    assert f"kept {doomed(debug)}" in outcome
    assert "the failure did not come back" in outcome
    assert "finished epoch" not in terminal.screen
    terminal.type("quit\n")
    terminal.finish()


# Each takes two starts of PyTorch, so `make test` has only the first.
slow = pytest.mark.replays
LOADERS = [
    ("no-workers split", "sample"),
    pytest.param("split", "sample", marks=slow),
    pytest.param("subset", "sample", marks=slow),
    pytest.param("persistent", "sample", marks=slow),
    pytest.param("spawn", "sample", marks=slow),
    pytest.param("collate", "collate", marks=slow),
    pytest.param("collate no-workers", "collate", marks=slow),
    pytest.param("stream", "item", marks=slow),
    pytest.param("stream persistent", "item", marks=slow),
    pytest.param("stream no-workers", "item", marks=slow),
]


@pytest.mark.parametrize(("words", "mark"), LOADERS)
def test_a_loaders_failure_comes_back(debug, words, mark):
    program = record(debug, "doomed_loaders.py", *words.split())
    output = replay(debug, "continue")
    start, end = output.split("(dapdbg) continue")
    assert at(program, mark) in start
    assert CAME_BACK in end
    assert "took" not in output
    assert "the recorded index now gives" not in output


@slow
def test_a_dataset_in_another_order_is_reported(debug):
    program = record(debug, "doomed_loaders.py", "subset")
    edit(program, "range(199, -1, -1)", "range(200)")
    output = replay(debug, "continue")
    assert "the recorded index now gives sample 122, and not 77" in output
    assert "the failure did not come back" in output


@slow
@pytest.mark.parametrize("words", ["step", "step no-workers"])
def test_a_failure_in_the_training_step_comes_back(debug, words):
    program = record(debug, "doomed_loaders.py", *words.split())
    start, end = replay(debug, "p 77 in pipeline.samples", "continue").split("(dapdbg) continue")
    assert at(program, "step") in start
    assert answers(start) == ["True"]
    assert "ValueError: doomed" in end

    (debug.folder / "doomed").write_text("mended")
    assert "the failure did not come back: the step is over" in replay(debug, "continue")


@slow
def test_training_is_cut_short_on_the_way_to_a_validation_sample(debug):
    program = record(debug, "doomed_loaders.py", "validation")
    edit(program, "SALT = 0\n", "SALT = 0\n\n\n# Every loader is on another line now.\n")
    output = replay(debug, "continue")
    assert f"{program} has changed since the recording" in output
    assert re.findall("epoch . took .+", output) == ["epoch 0 took 1 steps"]
    assert CAME_BACK in output


@slow
def test_what_only_the_earlier_epochs_set_up_takes_a_flag(debug):
    record(debug, "doomed_loaders.py", "curriculum")
    assert re.search("did not come back.*--each-epoch", replay(debug, "continue"))
    output = replay(debug, "continue", flags=["--each-epoch"])
    assert re.findall("took (.+) steps", output) == ["1", "1"]
    assert CAME_BACK in output


@slow
def test_a_killed_workers_sample_is_made_again(debug):
    program = record(debug, "doomed_loaders.py", "subset", env={"DOOM": "kill"})
    start, end = replay(debug, "p index", "continue").split("(dapdbg) continue")
    assert at(program, "sample") in start
    assert answers(start) == ["77"]
    assert "ValueError: doomed" in end


@slow
@pytest.mark.parametrize(
    ("mark", "question", "outcome"),
    [
        ("sample", "index == 77", CAME_BACK),
        ("step", "77 in pipeline.samples", "ValueError: doomed"),
    ],
)
def test_the_first_failed_of_two_ranks_is_replayed(debug, mark, question, outcome):
    program = record(debug, "doomed_loaders.py", mark, launcher=[*TORCHRUN, "--nproc-per-node=2"])
    output = replay(debug, f"p {question}, pipeline.rank", "continue")
    start, end = output.split("(dapdbg) continue")
    assert at(program, mark) in start
    assert "(True, 1)" in answers(start)[0]
    assert outcome in end


@slow
@both_backends
def test_a_py_function_gets_its_element_again(debug):
    program = record(debug, "doomed_tf_data.py")
    output = replay(debug, "p name.numpy().decode()", "continue", "replay", "continue")
    assert at(program, "decode") in output
    assert answers(output)[0] == "'é/77.jpg'"
    assert output.count(CAME_BACK) == 2
    assert " had " not in output


@every_python
def test_a_pools_task_is_made_again(debug):
    program = record(debug, "doomed_tasks.py", "threads", "records")
    output = replay(debug, "p shard.number, str(shard.path)", "continue", "replay", "continue")
    assert at(program, "task") in output
    assert answers(output)[0] == "(321, 'é/321.bin')"
    assert "the recording lacks the call's `lock`" in output
    assert output.count(CAME_BACK) == 2


@pytest.mark.parametrize(
    ("words", "fate"),
    [("pool records", ""), ("executor numbers", ""), ("executor numbers", "kill")],
)
def test_a_task_in_another_process_is_made_again(debug, words, fate):
    program = record(debug, "doomed_tasks.py", *words.split(), env={"DOOM": fate})
    start, end = replay(debug, "continue").split("(dapdbg) continue")
    assert at(program, "task") in start
    assert "ValueError: doomed (321" in end


def test_quick_tasks_are_run_again_from_the_last_saved_state(debug):
    """They come faster than the state is saved, so few of them have a bookmark of their own."""
    record(debug, "quick_tasks.py")
    shown = json.loads(piped(debug, ["show", "night", "--json"])[1])
    (bookmark,) = shown["recordings"][0]["replay"]["bookmarks"]
    inputs = [each["input"]["tuple"][0] for each in bookmark["work"]]
    assert inputs == list(range(bookmark["count"], 5001))
    assert CAME_BACK in replay(debug, "continue")


def test_an_editor_replays(debug):
    record(debug, "doomed_tasks.py", "pool", "numbers")
    process = debug.start(*debug.command, "replay", "night", "--yes", "--listen", "0")
    process.port = int(process.read_until(r"listening on [\d.]+:(\d+)", process.stderr)[1])
    job = debug.attach(process)
    stop = job.next_stop()
    assert (stop.mark, stop.locals["shard"], position(stop)["stage"]) == ("task", "321", "'task'")
    stop = stop.step()
    numbers = stop.locals["numbers"]
    assert numbers in doomed(debug)
    assert restart(stop).step().locals["numbers"] == numbers
    job.request("disconnect", terminateDebuggee=True)
    process.finish()


def test_nothing_runs_before_the_user_agrees(debug):
    program = record(debug, "doomed_tasks.py", "pool", "numbers")
    edit(program, "import doom\n", "import doom\n\nPath('ran').touch()\n")
    for answer in ([], ["n"], ["continue"]):
        status, output = piped(debug, ["replay", "night"], *answer)
        assert (status, (debug.folder / "ran").exists()) == (1, False)
        assert f"{program} has changed since the recording" in output
        assert "nothing was run" in output
    assert CAME_BACK in piped(debug, ["replay", "night"], "y", "continue", "quit")[1]


def test_secrets_stay_out_so_the_user_gives_the_command(debug):
    record(debug, "doomed_tasks.py", "signed-in", "records", "--token=hunter2-of-the-command")
    (file,) = (debug.folder / "night").iterdir()
    with zipfile.ZipFile(file) as archive:
        ours = [archive.read(name) for name in archive.namelist() if not name.endswith(".py")]
    assert any(b"321.bin" in each for each in ours)
    assert not any(b"hunter2" in each for each in ours)

    status, output = piped(debug, ["replay", file, "--yes"])
    assert status == 1
    assert "a secret in that command was masked" in output
    words = ["replay", file, "--", debug.python, "doomed_tasks.py", "signed-in", "records"]
    output = piped(debug, words, "p password", "continue", "quit")[1]
    assert answers(output)[0] == "'hunter2-of-the-task'"
    assert CAME_BACK in output


ODD_ARGUMENTS = """
import concurrent.futures, decimal, os, sys
import numpy

def work(number, *given):
    print(ascii(given), flush=True)
    assert number == 0

odd = [float("inf"), 2**70, "\\udc80é", b"\\xff", b"text", range(3), {(1, 2): None}]
arrays = [numpy.eye(2, dtype=">f4"), numpy.array(["a", "bc"]), numpy.uint8(7), numpy.array([b"x"])]
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    pool.submit(work, 0, "first", decimal.Decimal(1)).result()
    pool.submit(work, 1, os.environ["DATA"], decimal.Decimal(2), *odd, *arrays).result()
"""


def test_arguments_come_back_as_they_were_but_for_what_is_not_recorded(debug):
    program = debug.write("odd.py", ODD_ARGUMENTS)
    night = piped(debug, ["record", "--to", "night", program], env={"DATA": "/data/at/night"})[1]
    assert "/data/at/night" not in piped(debug, ["show", "night", "--json"])[1]
    morning = replay(debug, "continue", env={"DATA": "/data/by/day"})
    given = re.search(r"\('/data/at/night'.*?S1'\)\)\n", night, re.DOTALL)[0]
    assert given.replace("at/night", "by/day").replace("l('2')", "l('1')") in morning
    assert "the recording lacks the call's `Decimal`" in morning


def test_a_program_that_never_gets_there_is_reported(debug):
    record(debug, "doomed_tasks.py", "pool", "numbers")
    status, output = piped(debug, ["replay", "night", "--", debug.python, "-c", "pass"])
    assert status == 1
    assert "did not get as far as the failed call of work (doomed_tasks.py:" in output


def test_a_failure_outside_any_pipeline_is_run_from_the_start(debug):
    program = debug.write("plain.py", "number = 0\n1 / number\n")
    piped(debug, ["record", "--to", "night", program])
    output = replay(debug, "p number")
    assert "Nothing can be skipped, because the failure was not in a sample" in output
    assert answers(output)[0] == "0"
