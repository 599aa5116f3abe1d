"""Recordings that are written from the description in docs/recordings.md, with no code of ours."""

import json
import zipfile

SOURCE = """\
def crop(batch, index):
    key = "x"
    return batch[key][index]
"""


def variable(name, value, type="int", **more):
    return {"name": name, "value": value, "type": type, **more}


def frame(name, path, line, local_variables=None, **more):
    scopes = [] if local_variables is None else [{"name": "Locals", "variables": local_variables}]
    return {"name": name, "path": str(path), "line": line, "scopes": scopes, **more}


def failure(local_variables=(), path="/work/train.py", **changes):
    """A job whose worker raised in `SOURCE`, which `write` stores."""
    worker = {
        "id": 11,
        "name": "worker 0",
        "frames": [
            frame("crop", path, 3, list(local_variables), user_code=True),
            frame("fetch", "/gone/fetch.py", 52, code="data = dataset[index]"),
        ],
        "pipeline": [variable("epoch", "3"), variable("sample", "7321")],
    }
    main = {"id": 10, "name": "MainThread", "frames": [frame("main", path, 1, user_code=True)]}
    exception = {"type": "IndexError", "qualified_type": "IndexError", "message": "too far"}
    return {
        "cause": {
            "kind": "exception",
            "time": 1000,
            "summary": "IndexError: too far",
            "pid": 11,
            "thread": 11,
            "exception": exception,
        },
        "folder": "/work",
        "processes": [{"pid": 10, "threads": [main]}, {"pid": 11, "threads": [worker]}],
        "sources": [{"path": str(path), "blob": "sources/0"}],
        **changes,
    }


def write(path, recording, blobs=None, **manifest):
    """`recording` is a dict, or the very bytes of its member."""
    manifest = {"format": "dapdbg recording", "version": 1, "host": "node1", **manifest}
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        content = json.dumps(recording) if isinstance(recording, dict) else recording
        archive.writestr("recording.json", content)
        for name, data in {"sources/0": SOURCE, **(blobs or {})}.items():
            archive.writestr(f"blobs/{name}", data)
    return path


def show(debug, *words, **options):
    """What `dapdbg show` prints, which must succeed."""
    process = debug.start(*debug.command, "show", *words, **options)
    assert process.finish() == 0, process.err
    return process.out


def show_json(debug, path, **options):
    return json.loads(show(debug, path, "--json", **options))


def open_at_stop(debug, path, **attributes):
    return debug.launch(recording=str(path), **attributes).next_stop()
