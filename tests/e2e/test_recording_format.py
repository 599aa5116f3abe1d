"""All that is in the recordings of earlier releases still opens. Never make those files again."""

import json
import re
import zipfile

import pytest
from harness import ROOT
from harness.recordings import open_at_stop, show, show_json

FORMAT_1 = ROOT / "tests" / "recordings" / "format-1"
#: For each file, the start of its report, and some of the rest.
REPORTS = {
    "exception": ("RuntimeError: ", "  image = float32[3, 20, 32]"),
    "crash": ("SIGSEGV", " in string_at\n"),
    "kill": ("DataLoader worker ", "resident when last seen"),
    "stall": ("The job made no progress", "MainThread awaits batch "),
}
every_file = pytest.mark.parametrize("name", REPORTS)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest, recording = (json.loads(members.pop(f"{n}.json")) for n in ("manifest", "recording"))
    blobs = {name.removeprefix("blobs/"): data for name, data in members.items()}
    return manifest, recording, blobs


def check_holds(shown, stored, where=""):
    """`shown` may have more keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            check_holds(shown[key], value, f"{where}.{key}")
    elif isinstance(stored, list):
        for at, (one, other) in enumerate(zip(shown, stored, strict=True)):
            check_holds(one, other, f"{where}[{at}]")
    else:
        assert shown == stored, where


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


@every_file
def test_show_has_every_value_and_the_manual_every_key(debug, name):
    path = FORMAT_1 / f"{name}.dapdbg"
    start, part = REPORTS[name]
    text = show(debug, path)
    assert text.startswith(start) and part in text and "\n  on sample 7321\n" in text, text

    manifest, recording, blobs = members_of(path)
    assert (manifest.pop("format"), manifest.pop("version")) == ("dapdbg recording", 1)
    (shown,) = show_json(debug, path)["recordings"]
    check_holds(shown, manifest | recording)
    for blob, data in blobs.items():
        assert show(debug, path, "--blob", blob, text=False) == data

    manual = (ROOT / "docs/recordings.md").read_text()
    assert keys_in(shown | {"replay": None}) <= set(re.findall(r"`(\w+)`", manual))


def check_rows(job, frame, parent, stored):
    rows = job.variables(parent)
    for variable in stored:
        row = rows[variable["name"]]
        assert row["value"] == variable.get("value", "")
        if "array" not in variable:
            if "children" in variable:
                check_rows(job, frame, row, variable["children"])
        elif len(shape := variable["array"].get("shape", ())) > 1:
            reference = row["variablesReference"]
            image = job.request("dapdbg/image", frameId=frame["id"], variablesReference=reference)
            assert image["shape"] == shape


def check_frame(job, frame, stored, pipeline, sources):
    assert stored.get("name", "") in frame["name"]
    if stored.get("label") or stored.get("native"):
        return
    assert frame["line"] == stored["line"]
    source = frame["source"]
    if stored["path"] in sources or "code" in stored:
        served = job.request("source", source=source, sourceReference=source["sourceReference"])
        if stored["path"] in sources:
            assert served["content"] == sources[stored["path"]]
        else:
            assert served["content"].splitlines()[stored["line"] - 1] == stored["code"]
    scopes = {each["name"]: each for each in job.request("scopes", frameId=frame["id"])["scopes"]}
    for scope in [*stored.get("scopes", ()), {"name": "Pipeline", "variables": pipeline}]:
        if scope.get("variables"):
            check_rows(job, frame, scopes[scope["name"]], scope["variables"])


@every_file
def test_an_editor_gets_every_thread_frame_variable_and_source(debug, name):
    path = FORMAT_1 / f"{name}.dapdbg"
    _, recording, blobs = members_of(path)
    sources = {each["path"]: blobs[each["blob"]].decode() for each in recording["sources"]}
    stop = open_at_stop(debug, path)
    assert stop.event["text"] == recording["cause"]["summary"]
    assert stop.evaluate("pipeline.sample") == "7321"

    stored = [thread for process in recording["processes"] for thread in process["threads"]]
    threads = stop.job.threads()
    assert len(threads) == len(stored)
    for number, title in threads.items():
        frames = stop.job.request("stackTrace", threadId=number)["stackFrames"]
        # Two threads may have one name, and then have the same stack too.
        names = {each.get("name", str(each["id"])): each for each in stored}
        thread = names[max((name for name in names if name in title), key=len)]
        for frame, each in zip(frames, thread.get("frames", ()), strict="frames" in thread):
            check_frame(stop.job, frame, each, thread.get("pipeline"), sources)
