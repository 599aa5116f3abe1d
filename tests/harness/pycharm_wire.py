"""Reads what a debuggee sends as PyCharm does: the same decodings, fields and demands."""

import re
from dataclasses import dataclass
from urllib.parse import unquote_plus
from xml.etree import ElementTree

GROUP_PLACEHOLDERS = ("_dummy_special_var", "_dummy_ret_val", "_dummy_ipython_val")


def url_decode(text):
    assert not re.search("%(?![0-9A-Fa-f]{2})", text), f"Java rejects the stray % in {text!r}"
    return unquote_plus(text)


def attribute(element, name, default=None):
    value = element.get(name, default)
    assert value is not None, f"<{element.tag}> lacks {name}"
    return url_decode(value)


def elements(payload, tag):
    found = list(ElementTree.fromstring(payload))
    assert all(element.tag == tag for element in found), payload
    return found


@dataclass(frozen=True)
class Variable:
    name: str
    type: str = ""
    value: str = ""
    qualifier: str = ""
    shape: str = ""
    element_type: str = ""
    flags: tuple = ()

    @property
    def label(self):
        """The name as shown: without the id that follows a dictionary's key."""
        return self.name.rpartition("(")[0].strip() if self.name.endswith(")") else self.name


def read_variable(element):
    name = attribute(element, "name")
    if name in GROUP_PLACEHOLDERS:
        return Variable(name)
    kind = attribute(element, "type")
    flags = ("isContainer", "isErrorOnEval", "isRetVal", "isIPythonHidden")
    return Variable(
        name,
        kind,
        attribute(element, "value").removeprefix(f"{kind}: "),
        *(attribute(element, key, "") for key in ("qualifier", "shape", "arrayElementType")),
        tuple(flag for flag in flags if attribute(element, flag, "") == "True"),
    )


def read_variables(payload):
    return [read_variable(element) for element in elements(payload, "var")]


@dataclass(frozen=True)
class Frame:
    id: str
    name: str
    file: str
    line: int


@dataclass(frozen=True)
class Thread:
    id: str
    name: str
    reason: int
    message: str | None
    frames: tuple


def read_thread(payload):
    (thread,) = elements(payload, "thread")
    message = attribute(thread, "message", "")
    return Thread(
        attribute(thread, "id"),
        attribute(thread, "name", ""),
        int(attribute(thread, "stop_reason", "0")),
        None if message in ("", "None") else message,
        tuple(
            Frame(attribute(f, "id"), attribute(f, "name"), f.get("file"), int(f.get("line")))
            for f in thread
        ),
    )


def read_output(payload):
    (io,) = elements(payload, "io")
    return "stderr" if attribute(io, "ctx", "1") == "2" else "stdout", attribute(io, "s", "")


def read_completions(payload):
    """Each is a name, its documentation, its parameters and its kind."""
    return [tuple(attribute(e, f"p{n}") for n in range(4)) for e in elements(payload, "comp")]


def read_array(payload):
    def fields(element, *names):
        return {name: attribute(element, name) for name in (*names, "type", "format", "min", "max")}

    heading, *rest = ElementTree.fromstring(payload)
    assert heading.tag == "array"
    array = fields(heading, "slice", "rows", "cols")
    if rest and rest[0].tag == "headerdata":
        headers = rest.pop(0)
        array["columns"] = [fields(e, "label") for e in headers.iter("colheader")]
        array["index"] = [attribute(e, "label") for e in headers.iter("rowheader")]
    if rest:
        size, cells = rest.pop(0), []
        assert size.tag == "arraydata"
        for element in rest:
            if element.tag == "row":
                assert int(element.get("index")) == len(cells)
                cells.append([])
            else:
                cells[-1].append(read_variable(element).value)
        assert [len(row) for row in cells] == [int(size.get("cols"))] * int(size.get("rows"))
        array["cells"] = cells
    return array
