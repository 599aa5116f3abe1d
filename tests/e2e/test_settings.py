"""`envFile`, `env`, `args` and `pathMappings` mean what they mean under debugpy."""

import ast
import io
import os
import random
import re

import pytest
from dotenv import dotenv_values
from harness import RequestError

ENV_FILES = {
    "TOKEN\nA=1\n": {"A": "1"},
    "A= # fill in\nexport\tB=1\t# note\nC=#1\n": {"A": "", "B": "1", "C": "#1"},
    "A=1\rB=2\r": {"A": "1", "B": "2"},
    "\ufeffA = é\u00a0\r\nB='1\r\n2'\r\n": {"A": "é", "B": "1\n2"},
    "A=${UNSET:-/data}/x\nB='${A}' \nC=$A${A:x}": {"A": "/data/x", "B": "/data/x", "C": "$A${A:x}"},
    "A='it\\'s\\n'\nB=\"\\t\\\"\\\\\" # c\nC=a\\n": {"A": "it's\\n", "B": '\t"\\', "C": "a\\n"},
    "URL=http://host/?a=b#c": {"URL": "http://host/?a=b#c"},
}
PIECES = [
    *("A", "B", "C", "é", "export ", "=", "=", "\nA=", "\nB=", "\nC = ", "\nexport\tB="),
    *(" ", "\t", "\u00a0", "\n", "\r\n", "\r", "#", " # ", "'", "'", '"', '"', "\\", "\\n"),
    *("$", "${", "}", ":", ":-", "${A}", "${B:-b}", "${INHERITED}", "${UNSET:-d}"),
]


def environment_of(debug, **attributes):
    """What a launch gives its program. A shell stands in for the interpreter: it starts faster."""
    shell = ["sh", "-c", "cat /proc/$$/environ"]
    job = debug.launch(code="-", python=shell, noDebug=True, **attributes)
    assert job.finish() == 0
    job.close()
    return dict(each.split("=", 1) for each in job.stdout.split("\0")[:-1]), job.console


def set_by_file(debug, text):
    environment, _ = environment_of(debug, envFile=str(debug.write(".env", text)))
    others = {*debug.environment, "PYTHONUNBUFFERED"}
    return {name: value for name, value in environment.items() if name not in others}


def set_by_dotenv(text):
    values = dotenv_values(stream=io.StringIO(text, newline=None))
    return {name: value for name, value in values.items() if value is not None and "=" not in name}


def test_an_env_file_is_read_as_python_dotenv_reads_it(debug, monkeypatch):
    monkeypatch.setenv("INHERITED", "outer")
    debug.environment["INHERITED"] = "outer"
    for text, expected in ENV_FILES.items():
        assert set_by_file(debug, text) == set_by_dotenv(text) == expected

    choose = random.Random(0)
    for _ in range(int(os.environ.get("TEST_ENV_FILES", "100"))):
        text = "".join(choose.choices(PIECES, k=choose.choice([8, 30, 120])))
        assert set_by_file(debug, text) == set_by_dotenv(text), repr(text)


def test_a_bad_line_is_named_and_the_others_count(debug):
    path = debug.write(".env", "A=1\n\nnot an assignment\nB='open\nC=3\n")
    environment, console = environment_of(debug, envFile=str(path))
    assert [environment.get(name) for name in "ABC"] == ["1", None, "3"]
    assert re.findall(r"Line (\d+) of \S+\.env is left out", console) == ["3", "4"]
    assert "cannot be read" in environment_of(debug, envFile=str(debug.folder))[1]


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_an_env_file_that_is_not_utf_8_is_refused(debug, encoding, line):
    path = debug.write(".env", "A=1\r\nB=café\r\n".encode(encoding))
    with pytest.raises(RequestError, match=rf"\.env: line {line} is not UTF-8 text"):
        debug.launch(code="pass", envFile=str(path))


def test_the_file_sees_env_and_search_paths_are_joined_on_request(debug):
    debug.environment["PYTHONPATH"] = "/inherited"
    inherited = debug.environment["PATH"]
    attributes = {
        "envFile": str(debug.write(".env", "OUT=${ROOT}/out${HOME}\nPYTHONPATH=/file\n")),
        "env": {"ROOT": "/data", "HOME": None, "PYTHONPATH": "/env", "PATH": "/usr/bin"},
    }

    def seen(**more):
        environment, _ = environment_of(debug, **{**attributes, **more})
        return [environment.get(name) for name in ("OUT", "PYTHONPATH", "PATH")]

    assert seen() == ["/data/out", "/env", "/usr/bin"]
    assert seen(joinSearchPaths=True)[1:] == ["/file:/env:/inherited", f"/usr/bin:{inherited}"]
    assert seen(joinSearchPaths=True, env={"PYTHONPATH": None})[1:] == [None, inherited]


def test_args_as_one_string_are_expanded_in_the_launchs_folder_and_environment(debug):
    debug.write("package.json", "in the adapter's folder")
    for name in ("b é.json", "a.json"):
        folder = debug.write(f"my data/{name}", "").parent
    noisy = debug.write("noisy.sh", "echo hello")

    def arguments(text):
        job = debug.launch(
            code="import sys; print(sys.argv[1:])",
            args=text,
            cwd=str(folder),
            envFile=str(debug.write(".env", "RUN=7")),
            env={"OUT": "/out put", "HOME": "/home/me", "BASH_ENV": str(noisy)},
        )
        assert job.finish() == 0
        return ast.literal_eval(job.stdout)

    assert arguments(
        '*.json --out "$OUT" ~/$RUN shard-{08..10}.tar \'{a,b}\' "" $(echo x) *.no'
    ) == [
        *("a.json", "b é.json", "--out", "/out put", "/home/me/7"),
        *("shard-08.tar", "shard-09.tar", "shard-10.tar", "{a,b}", "", "x", "*.no"),
    ]
    assert arguments("") == []
    for text, cause in {"a > log": "`>'", "a | tee log": "`|'", "'a": "matching `''"}.items():
        with pytest.raises(RequestError, match=f"cannot expand `args`.*{re.escape(cause)}"):
            arguments(text)
    assert not (folder / "log").exists()


@pytest.mark.parametrize(
    ("local_root", "remote_root", "local_file"),
    [
        ("/laptop/draft.py", "job/train.py", "/laptop/draft.py"),
        ("C:/", ".", r"C:\job\train.py"),
        (r"\\server\share", "job", r"\\server\share\train.py"),
    ],
)
def test_a_mapping_takes_a_breakpoint_there_and_a_frame_back(
    debug, local_root, remote_root, local_file
):
    process = debug.listen(debug.write("job/train.py", "first = 1\nsecond = 2\n"))
    job = debug.connect(process.port)
    job.initialize()
    job.request("attach", pathMappings=[{"localRoot": local_root, "remoteRoot": remote_root}])
    job.request("setBreakpoints", source={"path": local_file}, breakpoints=[{"line": 2}])
    assert [(stop.path, stop.line) for stop in job.configure().stops()] == [(local_file, 2)]
