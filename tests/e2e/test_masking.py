"""No secret reaches a recording, in any form that a program has it, and the rest is kept."""

import ast
import re
import zipfile

from harness import PROGRAMS
from harness.recordings import show, show_json

PROGRAM = PROGRAMS / "secrets_everywhere.py"


def test_secrets_are_masked_in_values_text_and_sources(debug):
    variables = {"TEST_TOKEN": "hush30-variable", "TEST_URL": "mysql://me:hush31-variable@db"}
    flags = "--token", "hush32", "--db", "redis://:hush33@db", "+trainer.hf_token=hush34"
    job = debug.start(*debug.command, "record", PROGRAM, *flags, env=variables)
    assert job.finish() == 1
    (path,) = debug.folder.glob("*.dapdbg")
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            assert re.findall(rb".{0,40}hush\d+", archive.read(name)) == [], name

    shown = show_json(debug, path)
    values = {each["name"]: each["value"] for each in shown["locals"]}
    assert (values["forward_pass"], values["signature"]) == ("'kept-pass'", "'kept-signature'")
    (source,) = shown["recordings"][0]["sources"]
    assert source["status"] == "same"
    text = show(debug, path, "--blob", source["blob"])
    ast.parse(text)
    assert '"host=db password=<masked> port=1"' in text
    assert '"?token=" + name + "&page=2", f"?token={name}", print(name, sep=token)' in text
