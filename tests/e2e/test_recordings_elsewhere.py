"""Real recordings, read away from the job that made them."""

from harness import PROGRAMS, interpreter, line_of
from harness.network import Host
from harness.recordings import open_at_stop, show, show_json
from harness.terminal import answers, piped

PROGRAM = PROGRAMS / "bad_crop.py"


def test_a_recording_opens_under_another_python_with_no_torch_and_no_source(debug):
    script = debug.write("job/train.py", PROGRAM.read_text())
    assert debug.start(*debug.command, "record", "--to", "night", script).finish() == 1
    script.unlink()
    other = interpreter("3.14")
    assert debug.start(other, "-c", "import torch").finish() == 1
    debug.environment["DAPDBG_PYTHON"] = other
    line = line_of(PROGRAM, "crop")

    text = show(debug, "night")
    assert f"\n  on sample 7321\n  at {script.relative_to(debug.folder)}:{line} in crop\n" in text
    assert "  image = float32[3, 20, 32] cpu  min 0 max 1" in text

    commands = ["list", "p image[1, 0, -1]", "up", "p photo['path']", "p API_TOKEN"]
    status, output = piped(debug, ["open", "night"], *commands)
    listing, pixel, _, path, token, *_ = answers(output)
    assert status == 0
    assert f"{line}  ->     top = int(torch.randint(" in listing
    assert (pixel, path, token) == ("1.0", "'photos/7321.jpg'", "<masked>")

    stop = open_at_stop(debug, debug.folder / "night", python=other)
    image = stop.job.request("dapdbg/image", expression="image", frameId=stop.frames[0]["id"])
    assert (image["layout"], image["height"], image["width"]) == ("CHW", 20, 32)
    assert stop.evaluate("pipeline.sample") == "7321"


RANK = """\
import os, sys
print("started", flush=True)
sys.stdin.readline()
raise ConnectionError(f"rank {os.environ['RANK']} failed")
"""


def test_the_files_of_several_hosts_and_ranks_open_as_one_job(debug):
    script = debug.write("rank.py", RANK)
    hosts = {name: Host(debug, name) for name in ("node0", "node1")}

    def start(host, rank):
        words = "record", "--to", "night", script, f"--node-rank={rank}"
        process = debug.start(*hosts[host].prefix, *debug.command, *words, env={"RANK": str(rank)})
        process.read_until("started")
        return process

    ranks = [start("node0", 0), start("node1", 1), start("node1", 2)]
    for rank in (1, 2, 0):
        ranks[rank].stdin.close()
        assert ranks[rank].finish() == 1

    parts = show_json(debug, "night")["recordings"]
    assert [(each["host"], each["rank"]) for each in parts] == [
        ("node1", 1),
        ("node1", 2),
        ("node0", 0),
    ]
    stop = open_at_stop(debug, debug.folder / "night")
    assert stop.event["text"] == "ConnectionError: rank 1 failed"
    assert sorted(name.rpartition(" on ")[2] for name in stop.job.threads().values()) == [
        "node0",
        "node1",
        "node1",
    ]
