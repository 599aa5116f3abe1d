"""`dapdbg doctor`: what works in an environment, and why the rest does not."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dapdbg
from dapdbg._doctor import attaching

_PROBE = os.path.join(os.path.dirname(__file__), "probe.py")
_TIMEOUT_SECONDS = 180


class _ProbeError(Exception):
    pass


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="dapdbg doctor", description=__doc__)
    parser.add_argument("--python", metavar="PATH", default=sys.executable, help="the job's Python")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args(arguments)
    try:
        report = _examine(shutil.which(options.python) or options.python)
    except _ProbeError as error:
        print(f"dapdbg: cannot examine {options.python}: {error}", file=sys.stderr)
        return 2
    print(json.dumps(report) if options.json else _as_text(report))
    is_off = any(each["status"] == "off" for each in report["integrations"])
    return 1 if report["problem"] or is_off else 0


def _examine(python: str) -> dict[str, Any]:
    report = _probe(python)
    packages: dict[str, list[str]] = report.pop("packages")

    def check(package: str) -> list[dict[str, str]]:
        """Each in a process of its own, since some libraries cannot share one."""
        try:
            return list(_probe(python, package)["integrations"])
        except _ProbeError as error:
            unknown = {"version": "", "status": "unknown", "reason": str(error)}
            return [{"name": name, **unknown} for name in packages[package]]

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        integrations = [each for found in pool.map(check, packages) for each in found]
    return {
        "dapdbg": dapdbg.__version__,
        "path": python,
        **report,
        "attach": attaching.check(report["python"], report["machine"]),
        "integrations": integrations,
    }


def _probe(python: str, *package: str) -> dict[str, Any]:
    """A library may print as it loads, so the answer is the last line."""
    environment = {name: value for name, value in os.environ.items() if name != "DAPDBG_LINK"}
    try:
        ended = subprocess.run(
            [python, _PROBE, *package],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except OSError as error:
        raise _ProbeError(error.strerror) from None
    except subprocess.TimeoutExpired:
        raise _ProbeError(f"no answer in {_TIMEOUT_SECONDS} s") from None
    try:
        return dict(json.loads(ended.stdout.splitlines()[-1]))
    except (IndexError, TypeError, ValueError):
        last = "".join(f": {line}" for line in ended.stderr.strip().splitlines()[-1:])
        raise _ProbeError(f"it ended with status {ended.returncode} and no answer{last}") from None


def _as_text(report: dict[str, Any]) -> str:
    attach = report["attach"]
    lines = [
        f"dapdbg {report['dapdbg']}",
        f"Python {report['python']} on {report['machine']}, at {report['path']}",
        f"Debugging: {report['problem'] or 'works'}",
        f"Attaching by pid: {'' if attach['allowed'] else 'not '}allowed. {attach['reason']}",
    ]
    rows = [
        (each["name"], each["version"], ": ".join(filter(None, [each["status"], each["reason"]])))
        for each in report["integrations"]
    ]
    if rows:
        rows.insert(0, ("INTEGRATION", "VERSION", "STATUS"))
        names, versions = (max(len(row[column]) for row in rows) for column in (0, 1))
        lines += ["", *(f"{a:{names}}  {b:{versions}}  {status}" for a, b, status in rows)]
    return "\n".join("".join(filter(str.isprintable, line)).rstrip() for line in lines)
