"""The attributes that the extension describes are those that the adapter takes."""

import json
import re

import jsonschema
from harness import ROOT

from editors.tools import EXTENSION

(DEBUGGER,) = json.loads((EXTENSION / "package.json").read_text())["contributes"]["debuggers"]
SCHEMAS = DEBUGGER["configurationAttributes"]
LAUNCH, ATTACH = SCHEMAS["launch"]["properties"], SCHEMAS["attach"]["properties"]

#: Accepted for the sake of old configurations, and not offered for new ones.
OLD_SPELLINGS = {"host", "port", "pythonPath"}


def test_both_sides_name_the_same_attributes():
    source = (ROOT / "adapter/dap/attributes.cpp").read_text()
    tables = re.findall(r"(?:kHonoured|kRuntime\w+)\s*\{(.*?)\};", source, re.DOTALL)
    honoured = set(re.findall(r'"(\w+)"', "".join(tables)))
    assert {*LAUNCH, *ATTACH} == honoured - OLD_SPELLINGS


def test_every_attribute_has_a_type_and_a_description():
    def check(properties):
        for name, schema in properties.items():
            assert schema["type"] and schema["markdownDescription"], name
            check(schema.get("items", schema).get("properties", {}))

    for schema in SCHEMAS.values():
        jsonschema.Draft7Validator.check_schema(schema)
        check(schema["properties"])


def test_launch_and_attach_describe_a_shared_attribute_alike():
    assert [name for name in ATTACH if LAUNCH.get(name, ATTACH[name]) != ATTACH[name]] == ["python"]


def test_the_adapter_takes_every_default_without_a_warning(debug):
    # A default with a variable in it means nothing until VS Code has filled that in.
    defaults = {name: each["default"] for name, each in LAUNCH.items() if "default" in each}
    plain = {name: value for name, value in defaults.items() if "${" not in str(value)}
    job = debug.launch(code="print('ran')", **{**plain, "console": "internalConsole"})
    assert (job.finish(), job.stdout, job.console) == (0, "ran\n", "")
