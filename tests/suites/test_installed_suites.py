"""Other projects' own tests, as installed, give the same results with a client attached.

CPython's come from Debian's package for the system's Python. TEST_SUITE_PYTHON names another
interpreter that has them.
"""

import os
import re

import pytest
from harness import client

pytestmark = pytest.mark.timeout(1800)

UNITTEST = """
import sys, unittest
if __name__ == "__main__":
    tests = unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])
    class Result(unittest.TestResult):
        def startTest(self, test): ran.append(test.id())
    ran, result = [], Result()
    tests.run(result)
    bad = {test.id() for test, _ in result.failures + result.errors}
    for name in [*ran, *bad.difference(ran)]:
        print("\\nRESULT", name, name not in bad)
"""
# Each of dill's files is a script.
DILL = """
import glob, os, subprocess, sys, dill.tests
for path in sorted(glob.glob(os.path.join(dill.tests.__path__[0], "test_*.py"))):
    ended = subprocess.run([sys.executable, path], capture_output=True)
    print("RESULT", os.path.basename(path), ended.returncode == 0)
"""
PYTEST = """
import sys, pytest
class Report:
    def pytest_runtest_logreport(self, report):
        if report.when == "call": results.append((report.nodeid, report.passed))
if __name__ == "__main__":
    results = []
    pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *sys.argv[1:]], [Report()])
    for name, passed in results:
        print("RESULT", name.replace(" ", "_"), passed)
"""


def compare(debug, monkeypatch, runner, *arguments):
    """A breakpoint that never fires keeps the hooks armed. Each stop for a failure is continued."""
    monkeypatch.setattr(client, "PATIENCE", 1500)
    program = debug.write("run.py", f"{runner}def unused():\n    pass  # @never\n")
    logs = [debug.folder / name for name in ("plain.log", "attached.log")]
    with logs[0].open("w") as plain_log, logs[1].open("w") as attached_log:
        plain = debug.plain(program, *arguments, stdout=plain_log, stderr=plain_log)
        attached = debug.listen(program, *arguments, stdout=attached_log)
        job = debug.attach(attached, break_at="never")
        stops = 0
        while (event := job.next_message("stopped", "terminated"))["event"] == "stopped":
            stops += 1
            job.send("continue", threadId=event["body"]["threadId"])  # It may have been killed.
        assert attached.wait() == plain.wait()
    alone, debugged = (
        dict(re.findall(r"^RESULT (\S+) (\w+)$", log.read_text(), re.M)) for log in logs
    )
    print(f"{len(alone)} tests, {[*alone.values()].count('True')} passed, {stops} stops")
    assert "True" in alone.values()
    assert debugged == alone


@pytest.mark.parametrize("python", ["system"])
@pytest.mark.parametrize("name", ["test_code_module", "test_pickle", "test_concurrent_futures"])
def test_cpython(debug, monkeypatch, name):
    debug.python = os.environ.get("TEST_SUITE_PYTHON", debug.python)
    debug.environment["DAPDBG_PYTHON"] = debug.python
    compare(debug, monkeypatch, UNITTEST, f"test.{name}")


@pytest.mark.parametrize("python", ["3.11", "3.12"])
def test_dill(debug, monkeypatch):
    compare(debug, monkeypatch, DILL)


def test_joblib(debug, monkeypatch):
    names = ("memory", "hashing", "func_inspect", "cloudpickle_wrapper", "store_backends")
    compare(debug, monkeypatch, PYTEST, *(f"joblib.test.test_{name}" for name in names))
