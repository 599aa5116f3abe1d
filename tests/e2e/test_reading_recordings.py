"""`dapdbg show`, `dapdbg open` and the launch attribute, on files made for each case."""

import json
import os
import re

import pytest
from harness import RequestError
from harness.recordings import (
    SOURCE,
    failure,
    frame,
    open_at_stop,
    show,
    show_json,
    variable,
    write,
)
from harness.terminal import answers, piped

PIXELS = {"blob": "arrays/0", "dtype": "uint8", "shape": [2, 2, 3]}
BLOBS = {"arrays/0": bytes(range(12))}
LOCALS = [
    variable("index", "1"),
    variable("key", "'x'", "str"),
    variable("token", "<masked>", "str", masked=True),
    variable("seen", "{3, 4}", "set", children=[variable("0", "3", expression="[*seen][0]")]),
    variable(
        *("names", "['a', 'b', …]", "list"),
        length=9,
        truncated=True,
        children=[variable("0", "'a'", "str"), variable("1", "'b'", "str")],
    ),
    variable(
        *("batch", "{'x': uint8[2, 2, 3], …}", "dict"),
        length=3,
        children=[
            variable(
                *("'x'", "uint8[2, 2, 3]", "ndarray"),
                shape="(2, 2, 3)",
                expression="batch['x']",
                array=PIXELS,
            ),
            variable("'a b]'", "5"),
            variable("(1, 2)", "6"),
        ],
    ),
    variable(
        *("self", "<Crops>", "Crops"),
        children=[{"name": "other attributes", "children": [variable("_size", "32")]}],
    ),
    variable("big", "float32[9000, 9000]", "Tensor", shape="(9000, 9000)"),
]


@pytest.fixture
def recorded(debug):
    return write(debug.folder / "night é/first.dapdbg", failure(LOCALS), BLOBS)


def refusal(stop, expression):
    with pytest.raises(RequestError) as error:
        stop.evaluate(expression)
    return str(error.value)


def test_show_prints_the_cause_sample_line_and_locals(debug, recorded):
    text = show(debug, recorded, env={"TZ": "UTC", "DAPDBG_PYTHON": "/none", "PATH": ""})
    assert text.startswith(
        "IndexError: too far\n"
        "  on sample 7321\n"
        "  at train.py:3 in crop\n"
        "      return batch[key][index]\n"
        "  in worker 0 on node1, 1970-01-01 00:16:40 UTC\n"
    )
    assert "Locals at train.py:3 in crop\n  index = 1\n  key = 'x'\n" in text
    assert "/gone/fetch.py:52 in fetch\n      data = dataset[index]\n" in text
    assert "MainThread: at train.py:1 in main" in text

    shown = show_json(debug, recorded)
    assert (shown["sample"], shown["pipeline"]["epoch"]) == ("7321", "3")
    assert (shown["frame"]["line"], shown["frame"]["code"]) == (3, "return batch[key][index]")
    assert [each["name"] for each in shown["locals"]] == [each["name"] for each in LOCALS]
    (source,) = shown["recordings"][0]["sources"]
    assert source["status"] == "missing"
    assert show(debug, recorded, "--blob", source["blob"]) == SOURCE


def test_show_abridges_libraries_and_says_what_else_failed(debug):
    batches = [{"loader": "train", "batch": 4, "samples": ["8", "9"]}]
    recording = failure(
        later=[{"summary": "Caught IndexError", "count": 1, "path": "/work/train.py", "line": 1}],
        survived=[{"summary": "OSError: busy", "count": 12, "sample": "5"}],
        survived_count=12,
    )
    parent, worker = recording["processes"]
    parent["recent_batches"] = batches
    worker["threads"][0]["frames"][1:] = [
        *[frame("walk", "/work/train.py", 2, user_code=True)] * 50,
        {"name": "Raised in", "label": True},
        *(frame(name, "/env/lib/python3.9/site-packages/lib/a.py", 1) for name in "abcde"),
    ]
    text = show(debug, write(debug.folder / "long.dapdbg", recording))
    assert "Raised in:\n  lib/a.py:1 in a\n  … 3 library frames\n  lib/a.py:1 in e\n" in text
    assert '  train.py:2 in walk\n      key = "x"\n  … and 49 more times\n  Raised in' in text
    assert "Last batches\n  train, batch 4: 8, 9\n\n" in text
    assert "Failed with it or after it\n  Caught IndexError\n      at train.py:1, " in text
    assert "survived 12 failures\n  12 times: OSError: busy\n      first on sample 5, " in text
    assert show(debug) == text.replace(f"{debug.folder}/", "")


def test_a_crash_has_its_native_frames(debug):
    crash = failure()
    crash["cause"] |= {"kind": "crash", "summary": "SIGSEGV", "signal": "SIGSEGV"}
    crash["cause"] |= {"fault_address": 8, "exception": None}
    library = {"native": True, "library": "/lib/libjpeg.so"}
    crash["processes"][1]["threads"][0]["frames"][:0] = [
        {**library, "address": 0x1234},
        frame("jpeg::read(int)", "/src/read.cc", 7, **library),
    ]
    path = write(debug.folder / "crash.dapdbg", crash)
    text = show(debug, path)
    assert "SIGSEGV at address 0x8\n  on sample 7321\n  at train.py:3 in crop\n" in text
    assert "  0x1234 (libjpeg.so)\n  /src/read.cc:7 in jpeg::read(int) (libjpeg.so)\n" in text

    stop = open_at_stop(debug, path)
    assert (stop.reason, stop.event["description"]) == ("exception", "Crash")
    assert "jpeg::read(int)" in stop.frames[1]["name"]
    assert stop.job.request("exceptionInfo", threadId=stop.thread)["exceptionId"] == "SIGSEGV"


def test_a_kill_has_its_sample_and_memory_though_no_stack(debug):
    kill = failure(memory={"oom_kills": 1, "limit_bytes": 2 << 30, "shared_free_bytes": 0})
    kill["cause"] = {"kind": "kill", "summary": "worker 0 was killed", "pid": 11}
    kill["processes"][1] |= {"ended": True, "resident_bytes": 3 << 20}
    kill["processes"][1]["threads"][0]["frames"] = []
    path = write(debug.folder / "kill.dapdbg", kill)
    text = show(debug, path)
    assert text.startswith("worker 0 was killed\n  on sample 7321\n")
    assert "cgroup: 1 out-of-memory kill, 2.0 GiB allowed\n  shared memory: 0.0 MiB free\n" in text
    assert "worker 0: 3.0 MiB resident when last seen" in text

    stop = open_at_stop(debug, path)
    assert stop.variables("Pipeline")["sample"]["value"] == "7321"
    assert source_of(stop) == text


def test_a_stall_says_who_waits_for_whom(debug):
    stall = failure()
    stall["cause"] = {"kind": "stall", "summary": "no progress for 60 s", "pid": 11, "thread": 11}
    wait = "awaits batch 2 from worker 0, which is on sample 7321"
    stall["processes"][0]["threads"][0] |= {"awaits": wait, "awaited_pid": 11}
    path = write(debug.folder / "stall.dapdbg", stall)
    assert f"Waits\n  MainThread {wait}\n" in show(debug, path)
    stop = open_at_stop(debug, path)
    assert (stop.reason, stop.event["text"]) == ("pause", "no progress for 60 s")
    assert [*stop.job.threads().values()] == [f"MainThread ({wait})", "⚠ worker 0 (awaited)"]


def test_an_editor_sees_a_job_that_is_stopped_at_its_failure(debug, recorded):
    stop = open_at_stop(debug, "first.dapdbg", cwd=str(recorded.parent))
    job = stop.job
    assert (stop.reason, stop.event["allThreadsStopped"]) == ("exception", True)
    assert (stop.thread_name, stop.function, stop.line) == ("worker 0", "crop", 3)
    assert job.console.startswith("IndexError: too far\n  on sample 7321\n")
    assert job.request("exceptionInfo", threadId=stop.thread)["description"] == "too far"
    assert stop.variables("Pipeline")["sample"]["value"] == "7321"

    (main,) = job.threads().keys() - {stop.thread}
    assert [each["name"] for each in job.request("stackTrace", threadId=main)["stackFrames"]] == [
        "main"
    ]
    (unrecorded, _) = job.request("scopes", frameId=stop.frames[1]["id"])["scopes"]
    assert job.variables(unrecorded)["…"]["value"] == "not recorded"
    names = job.variables(stop.variables()["names"])
    assert [each["value"] for each in names.values()] == ["'a'", "'b'", "the rest is not recorded"]
    pixels = job.variables(stop.variables()["batch"])["'x'"]
    (row,) = job.variables(pixels, filter="indexed", start=1, count=5).values()
    assert (row["value"], row["evaluateName"]) == (
        "uint8[2, 3]  min 6 max 11 mean 8.5",
        "batch['x'][1]",
    )

    job.request("terminate")
    assert job.finish() is None
    job.request("disconnect")
    assert job.process.wait(30) == 0


def test_names_and_paths_are_looked_up_and_nothing_runs(debug, recorded):
    stop = open_at_stop(debug, recorded)
    for expression, value in {
        " index ": "1",
        'batch["x"]': "uint8[2, 2, 3]",
        "(batch[ 'x' ]).shape": "(2, 2, 3)",
        "batch[key][index][0]": "uint8[3]  [6, 7, 8]",
        "batch['x'][-1, 1, 2]": "11",
        'batch["a b]"]': "5",
        "batch[1, 2]": "6",
        "names[-8]": "'b'",
        "self._size": "32",
        "[*seen][0]": "3",
        "pipeline.sample": "7321",
    }.items():
        assert stop.evaluate(expression, "hover") == value, expression
    assert stop.evaluate("batch['x'][0]").endswith("\n[[0, 1, 2],\n [3, 4, 5]]")
    assert stop.job.request("evaluate", expression="%all index")["result"].endswith("worker 0    1")

    def completed(text):
        asked = {"text": text, "column": len(text) + 1, "frameId": stop.frames[0]["id"]}
        return [each["label"] for each in stop.job.request("completions", **asked)["targets"]]

    assert (completed("p b"), completed("self._")) == (["batch", "big"], ["_size"])

    ran = debug.folder / "ran"
    for code in (f"open({str(ran)!r}, 'w')", "index + 1", "index = 2", "names[0:1]", "batch[", ""):
        assert "a recording runs no code" in refusal(stop, code), code
    assert not ran.exists()
    assert refusal(stop, "other") == "`other` is not in the recording"
    assert refusal(stop, "names[5]").endswith("which has only part of `names`")
    assert refusal(stop, "names[9]") == "index 9 is out of range: there are 9 items"
    assert "was masked" in refusal(stop, "token.x")
    with pytest.raises(RequestError, match="has its summary, but not its data"):
        stop.job.request("dapdbg/image", expression="big", frameId=stop.frames[0]["id"])


def test_what_a_recording_cannot_do_is_refused_and_the_stop_stays(debug, recorded):
    stop = open_at_stop(debug, recorded)
    job, place = stop.job, {"threadId": stop.thread, "frameId": stop.frames[0]["id"]}
    for command in ("continue", "next", "stepIn", "stepOut", "pause", "restartFrame"):
        with pytest.raises(RequestError, match="a recording does not run"):
            job.request(command, **place)
    assert "a recording does not run" in refusal(stop, "%continue")
    for command in ("restart", "launch", "attach", "dapdbg/leaveOut", "dapdbg/gil"):
        with pytest.raises(RequestError, match="cannot be done in a recording"):
            job.request(command)
    with pytest.raises(RequestError, match="cannot be changed"):
        job.request("setExpression", expression="index", value="2", **place)
    line = job.request("setBreakpoints", source={"path": stop.path}, breakpoints=[{"line": 2}])
    function = job.request("setFunctionBreakpoints", breakpoints=[{"name": "crop"}])
    for point in line["breakpoints"] + function["breakpoints"]:
        assert (point["verified"], point["message"]) == (False, "A recording does not run.")
    assert job.events("capabilities")[0]["capabilities"]["supportsSetVariable"] is False
    assert stop.locals["index"] == "1"

    with pytest.raises(RequestError, match="give `recording` or `program`, not both"):
        debug.adapter().request("launch", recording=str(recorded), program="train.py")


def source_of(stop, depth=0):
    """The text that the adapter serves, or None if the editor is to open the file."""
    source = stop.frames[depth]["source"]
    if reference := source.get("sourceReference"):
        return stop.job.request("source", source=source, sourceReference=reference)["content"]
    return None


def test_a_source_comes_from_the_recording_unless_the_file_is_the_same(debug, recorded):
    script = debug.write("project é/train.py", SOURCE)
    path = write(debug.folder / "here.dapdbg", failure(path=script))
    stop = open_at_stop(debug, path)
    assert (stop.path, source_of(stop)) == (str(script), None)
    assert source_of(stop, 1).splitlines()[51] == "data = dataset[index]"

    mapping = {"localRoot": str(script.parent), "remoteRoot": "/work"}
    stop = open_at_stop(debug, recorded, pathMappings=[mapping])
    assert (stop.path, source_of(stop)) == (str(script), None)

    script.write_text("# edited\n" + SOURCE)
    assert source_of(open_at_stop(debug, path)) == SOURCE
    assert "train.py has changed since" in show(debug, path)

    script.write_text(SOURCE)
    blobs = {"sources/0": SOURCE.replace('"x"', '"<masked>"')}
    masked = write(debug.folder / "masked.dapdbg", failure(path=script), blobs)
    assert source_of(open_at_stop(debug, masked)) is None
    script.write_text(SOURCE + "crop()")
    assert source_of(open_at_stop(debug, masked)) == blobs["sources/0"]

    script.unlink()
    os.mkfifo(script)
    stop = open_at_stop(debug, path)
    assert (stop.frames[0]["source"]["name"], source_of(stop)) == ("train.py", SOURCE)


def test_a_source_may_have_a_bom_any_line_ends_and_any_encoding(debug):
    source = b"\xef\xbb\xbfone\r\ntwo\r  caf\xe9 \r\n"
    path = write(debug.folder / "odd.dapdbg", failure(), {"sources/0": source})
    shown = show_json(debug, path)
    assert shown["frame"]["code"] == r"caf\xe9"
    assert shown["recordings"][0]["processes"][0]["threads"][0]["frames"][0]["code"] == "one"
    assert source_of(open_at_stop(debug, path)) == "one\r\ntwo\r  caf\\xe9 \r\n"


def test_the_terminal_looks_around_and_refuses_to_run(debug, recorded):
    commands = ["list", "p batch['x'][0, 1]", "pp names", "p pipeline", "args", "c", "up", "help"]
    status, output = piped(debug, ["open", recorded.parent], *commands, "threads", "quit")
    listing, row, names, pipeline, arguments, onward, caller, usage, threads, _ = answers(output)
    assert status == 0
    assert output.startswith("IndexError: too far\n  on sample 7321\n  at train.py:3 in crop\n")
    assert "3  ->     return batch[key][index]" in listing
    assert row == "uint8[3]  [3, 4, 5]"
    assert names.splitlines()[1:] == ["  0 = 'a'", "  1 = 'b'", "  … = the rest is not recorded"]
    assert pipeline == "epoch = 3\nsample = 7321"
    assert arguments.endswith("index = 1")
    assert onward.startswith("*** `continue` needs a running job, and this is a recording.")
    assert caller == "> /gone/fetch.py:52 in fetch\n-> data = dataset[index]"
    assert "locals" in usage and "tbreak" not in usage
    assert re.search(r"\* +\d+ worker 0", threads)


def test_text_from_a_recording_stays_text(debug):
    hostile = "\x1b]0;title\x07\x9b2J\r\u202e\nforged"
    recording = json.loads(
        re.sub(
            "too far|worker 0|crop|7321|fetch.py",
            lambda _: json.dumps(hostile)[1:-1],
            json.dumps(failure([variable(hostile, hostile)], notes=[hostile], command=[hostile])),
        )
    )
    source = "\n\n" + hostile.replace("\r", "")
    path = write(debug.folder / "hostile.dapdbg", recording, {"sources/0": source}, host=hostile)
    text = show(debug, path)
    assert "\nforged" not in text
    _, session = piped(debug, ["open", path], "where", "locals", "list", "threads", "stacks")
    console = open_at_stop(debug, path).job.console
    for output in (text, show(debug, path, "--json"), session, console):
        assert "title" in output and not re.search("[\x07\x1b\x9b\u202e]", output), output


def test_a_folder_means_its_newest_run_with_the_earliest_failure_first(debug):
    def host(name, file, time, started=900, job="j", rank=None, **cause):
        recording = failure()
        recording["cause"] |= {"summary": f"failure {file}", "time": time, **cause}
        manifest = {"host": name, "job": job, "rank": rank, "started": started}
        write(debug.folder / f"all/{file}.dapdbg", recording, **manifest, written=time + 1)

    host("node3", "yesterday", 100, started=50)
    host("node4", "neighbour", 990, job="another")
    host("node1", "superseded", 950)
    host("node5", "snapshot", 960, kind="snapshot")
    host("node1", "consequence", 1030)
    host("node6", "harmless", 970, survived=True)
    host("node2", "origin", 1000, rank=2)
    host("node2", "sibling", 1010, rank=3)
    debug.write("all/cut.dapdbg", b"PK\3\4")
    debug.write("all/notes.txt", "")

    shown = show_json(debug, "all")
    order = [os.path.basename(each["file"]).partition(".")[0] for each in shown["recordings"]]
    assert order == ["origin", "sibling", "consequence", "harmless", "snapshot"]
    (warning,) = shown["warnings"]
    assert "cut.dapdbg: it is damaged" in warning
    text = show(debug, "all")
    assert text.startswith("failure origin\n")
    assert "Elsewhere in the job\n  node2, rank 3, +10.0 s: failure sibling\n" in text
    assert "\n  node6, -30.0 s, survived: failure harmless\n" in text
    assert len(show_json(debug, "all/consequence.dapdbg")["recordings"]) == 1

    stop = open_at_stop(debug, debug.folder / "all")
    assert (stop.event["text"], stop.thread_name) == ("failure origin", "worker 0 on node2")
    assert warning.partition(":")[2] in stop.job.console
    threads = {name: number for number, name in stop.job.threads().items()}
    assert len(stop.job.threads()) == 10
    assert stop.job.request("exceptionInfo", threadId=threads["worker 0 on node1"])["exceptionId"]
    assert len(stop.job.events("stopped")) == 1


def test_what_a_later_release_adds_is_ignored(debug):
    later = failure([variable("x", "1", colour="red")], weather={"rain": [None]})
    later["cause"] |= {"kind": "eclipse", "summary": "the sun went out", "depth": 1.5}
    odd = {"blob": "a", "dtype": "float4", "shape": [9, 9]}
    later["processes"][1]["threads"][0]["pipeline"].append(variable("y", "2", array=odd))
    path = write(debug.folder / "later.dapdbg", later, {"a": b"?"}, planet="Mars")
    assert show(debug, path).startswith("the sun went out\n")
    stop = open_at_stop(debug, path)
    assert (stop.locals, stop.evaluate("pipeline.y")) == ({"x": "1"}, "2")


IMAGES = """\
import json, sys
import numpy as np
from dapdbg.render.image import to_image

random = np.random.default_rng(0)
cases = []
for shape, dtype in [
    *(((5, 7), dtype) for dtype in sys.argv[1:]),
    ((3, 6, 4), "float32"), ((6, 5, 3), "uint8"), ((5, 6, 7), "float64"),
    ((1, 70, 3, 4, 5), "float16"), ((2, 5, 6, 7), "float32"), ((3, 4100), "float32"),
]:
    array = random.normal(size=shape) * 50
    array = array.astype("int64" if "int" in dtype else dtype).astype(dtype)
    if "float" in dtype:
        array.flat[[1, 3, -1]] = np.nan, np.inf, -np.inf
    views = [(layout, first) for layout in to_image(array)["layouts"] for first in (0, 10_000)]
    images = [(*view, to_image(array, *view)) for view in [(None, 0), *views]]
    cases.append((shape, dtype, array.tobytes().hex(), images))
json.dump(cases, sys.stdout)
"""


def test_an_image_is_the_same_as_that_of_the_live_array(debug):
    dtypes = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
    live = debug.start(debug.python, "-c", IMAGES, *dtypes, env=debug.installed)
    assert live.finish() == 0, live.err
    cases = {f"a{number}": case for number, case in enumerate(json.loads(live.out))}
    rows = [
        variable(name, "", "ndarray", array={"blob": name, "dtype": dtype, "shape": shape})
        for name, (shape, dtype, *_) in cases.items()
    ]
    blobs = {name: bytes.fromhex(case[2]) for name, case in cases.items()}
    rows.append(variable("b", "", "Tensor", array={"blob": "b", "dtype": "bfloat16", "shape": [2]}))
    blobs["b"] = bytes.fromhex("c03f00c1")
    stop = open_at_stop(debug, write(debug.folder / "images.dapdbg", failure(rows), blobs))
    for name, (shape, dtype, _, images) in cases.items():
        for layout, first, expected in images:
            asked = {"expression": name, "layout": layout, "first": first}
            found = stop.job.request("dapdbg/image", frameId=stop.frames[0]["id"], **asked)
            assert found == expected, (shape, dtype, layout, first)
    assert (stop.evaluate("b[0]"), stop.evaluate("b[1]")) == ("1.5", "-8.0")
