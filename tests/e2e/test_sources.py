import zipfile

import pytest
from harness import RequestError, both_backends

PLAIN = "def greet():\n    # comment\n\n    word = 'café'\n    return word\nprint(greet())\n"


@both_backends
@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("# comment", "# coding: latin-1")
        .replace("def greet():\n    # coding: latin-1", "# coding: latin-1\ndef greet():")
        .encode("latin-1"),
    ],
    ids=["crlf", "bom", "latin-1"],
)
def test_files_as_people_save_them(debug, content):
    program = debug.write("mes données/étape 1.py", content)
    job = debug.launch(program, break_at=[3, 5])
    assert [(stop.path, stop.line, stop.locals) for stop in job.stops()] == [
        (str(program), 4, {}),
        (str(program), 5, {"word": "'café'"}),
    ]
    assert job.stdout == "café\n"


@both_backends
@pytest.mark.parametrize(
    ("runs", "breaks_in"), [("real", "folder"), ("folder", "real"), ("file", "folder")]
)
def test_symbolic_links_lead_to_the_file_that_the_client_has_open(debug, runs, breaks_in):
    paths = {
        "real": debug.write("real/main.py", PLAIN),
        "folder": debug.folder / "link/main.py",
        "file": debug.folder / "alias.py",
    }
    (debug.folder / "link").symlink_to("real")
    paths["file"].symlink_to(paths["real"])
    job = debug.adapter()
    job.program = paths[breaks_in]
    job.request("launch", program=str(paths[runs]))
    assert [stop.path for stop in job.configure(break_at=4).stops()] == [str(paths[breaks_in])]


@both_backends
@pytest.mark.parametrize(
    ("local_root", "local_file"),
    [
        ("/home/me/project/", "/home/me/project/src/main.py"),
        ("C:\\Users\\me", "C:\\Users\\me\\src\\main.py"),
    ],
)
def test_path_mappings_work_both_ways(debug, local_root, local_file):
    process = debug.listen(debug.write("src/main.py", PLAIN))
    job = debug.connect(process.port)
    job.initialize()
    job.request("attach", pathMappings=[{"localRoot": local_root, "remoteRoot": "."}])
    (set_one,) = job.request(
        "setBreakpoints", source={"path": local_file}, breakpoints=[{"line": 2}]
    )["breakpoints"]
    assert (set_one["verified"], set_one["line"]) == (True, 4)
    stop = job.configure().next_stop()
    assert stop.path == local_file
    assert job.request("source", source={"path": local_file}, sourceReference=0)["content"] == PLAIN


def content_of(stop, depth=0):
    source = stop.frames[depth]["source"]
    return stop.job.request("source", source=source, sourceReference=source["sourceReference"])[
        "content"
    ]


@both_backends
def test_code_with_no_file_has_a_source_and_takes_breakpoints(debug):
    job = debug.launch(code=PLAIN, stopOnEntry=True)
    stop = job.next_stop()
    assert content_of(stop) == PLAIN
    job.request("setBreakpoints", source=stop.frames[0]["source"], breakpoints=[{"line": 2}])
    stop.resume()
    assert [(each.function, each.line) for each in job.stops()] == [("greet", 4)]


@both_backends
def test_source_comes_from_a_zip_and_is_refused_where_python_keeps_none(debug):
    zipped = "def run():\n    exec('breakpoint()')\n"
    with zipfile.ZipFile(debug.folder / "lib.zip", "w") as archive:
        archive.writestr("zipped.py", zipped)
    program = debug.write("main.py", "import zipped\nzipped.run()\n")
    stop = debug.launch(program, env={"PYTHONPATH": str(debug.folder / "lib.zip")}).next_stop()
    assert content_of(stop, 1) == zipped
    with pytest.raises(RequestError, match="keeps no source"):
        content_of(stop, 0)


@both_backends
def test_modules_and_loaded_sources(debug):
    job = debug.launch("failing.py", args=["main", "handled"], break_at="divide")
    job.next_stop()
    modules = {each["name"]: each for each in job.request("modules")["modules"]}
    assert modules["helpers"]["isUserCode"] and not modules["json"]["isUserCode"]
    assert "dapdbg" not in modules
    assert len(job.request("modules", startModule=1, moduleCount=2)["modules"]) == 2
    assert modules["helpers"]["path"] in [
        each["path"] for each in job.request("loadedSources")["sources"]
    ]


def test_modules_include_what_only_a_stopped_worker_has_imported(debug):
    source = "import os\nif os.fork() == 0:\n    import colorsys\n    os._exit(0)\nos.wait()\n"
    job = debug.launch(debug.write("forks.py", source), break_at=4)
    job.next_stop()
    names = [each["name"] for each in job.request("modules")["modules"]]
    assert (names.count("colorsys"), names.count("os")) == (1, 1)
