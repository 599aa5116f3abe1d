"""`--html`: one page that needs no other file, with the report, a timeline and a flame graph."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from xml.etree import ElementTree

from dapdbg._base.process import PACKAGE

from ..model import Report
from . import charts, tables
from .elements import element

_HERE = Path(__file__).parent
_ECHARTS = Path(PACKAGE, "echarts", "echarts.min.js")


def write(report: Report, path: Path) -> None:
    Path(path).write_text(render(report), "utf-8")


def render(report: Report) -> str:
    body = element("main", *tables.sections(report))
    if _ECHARTS.exists():
        body.extend(charts.sections(report))
        scripts = [path.read_text("utf-8") for path in (_ECHARTS, _HERE / "draw.js")]
    else:
        lack = "This dapdbg was built without ECharts, so it draws no timeline and no flame graph."
        body.append(element("p", lack, class_="note"))
        scripts = []
    # Nothing can be loaded or sent, and no script but these can run.
    allowed = " ".join(map(_digest, scripts)) or "'none'"
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src {allowed}"
    # A script's text is not escaped, so the program's own must not be able to close the element.
    data = json.dumps(charts.data(report), separators=(",", ":")).replace("<", "\\u003c")
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", **{"http-equiv": "Content-Security-Policy"}, content=policy),
        element("meta", name="generator", content="dapdbg profile"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", "dapdbg profile"),
        _verbatim("style", (_HERE / "style.css").read_text("utf-8")),
    )
    code = [_verbatim("script", data, type="application/json", id="data")]
    code += [_verbatim("script", text) for text in scripts]
    page = element("html", head, element("body", body, *code), lang="en")
    return "<!doctype html>\n" + ElementTree.tostring(page, "unicode", method="html")


def _verbatim(tag: str, text: str, **attributes: str) -> ElementTree.Element:
    made = ElementTree.Element(tag, attributes)
    made.text = text
    return made


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
