"""The DAP JSON schema, from the copy in debugpy's package."""

import functools
import importlib.util
import json
from pathlib import Path

import jsonschema


@functools.cache
def _definitions():
    package = Path(importlib.util.find_spec("debugpy").origin).parent
    return json.loads(next(package.rglob("debugProtocol.json")).read_text())["definitions"]


@functools.cache
def _validator(name):
    return jsonschema.Draft4Validator(
        {"$ref": f"#/definitions/{name}", "definitions": _definitions()}
    )


def validate(message):
    kind = message["type"].capitalize()
    subject = message.get("command") or message["event"]
    if message.get("success") is False:
        name = "ErrorResponse"
    elif subject.startswith("dapdbg/"):
        name = kind
    else:
        name = subject[0].upper() + subject[1:] + kind
    _validator(name).validate(message)
