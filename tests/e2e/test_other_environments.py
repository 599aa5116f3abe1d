"""Children that run on another interpreter, or beside another installation of dapdbg."""

import shutil
import subprocess

import pytest
from harness import PROGRAMS, ROOT, interpreter
from harness.places import PACKAGE

STAGE = PROGRAMS / "pool_stage.py"


@pytest.fixture(autouse=True)
def no_bytecode(debug):
    """Python 2 would leave it beside the sources."""
    debug.environment["PYTHONDONTWRITEBYTECODE"] = "1"


def asking(*pythons):
    """A program that reads what each interpreter prints, on either stream."""
    commands = [f"{python} -c 'print(42)'" for python in pythons]
    return f"import subprocess; print([subprocess.getoutput(each) for each in {commands}])"


def install(site, *abis):
    """A copy of the package that has only these runtimes."""

    def unwanted(_folder, names):
        return [name for name in names if name.endswith(".so") and name.split("-")[1] not in abis]

    package = shutil.copytree(
        PACKAGE, site / "dapdbg", ignore=unwanted, ignore_dangling_symlinks=True
    )
    shutil.copy(ROOT / "runtime/python/dapdbg.pth", site)
    return package


@pytest.fixture
def other(debug):
    """The `site-packages` and the interpreter of a new 3.11 environment."""
    folder = debug.folder / "other"
    subprocess.run([interpreter("3.11"), "-m", "venv", "--without-pip", folder], check=True)
    return folder / "lib/python3.11/site-packages", folder / "bin/python"


@pytest.fixture
def only_312(debug):
    debug.command = [str(install(debug.folder / "own", "312") / "bin/dapdbg-adapter")]


def stop_in_child(debug, python):
    job = debug.adapter()
    job.program = STAGE
    job.request("launch", code=f"import os; os.system('{python} {STAGE} fit')")
    stop = job.configure(break_at="work").next_stop()
    package = stop.evaluate("sys.modules['dapdbg'].__path__[0]")
    stop.resume()
    assert (job.finish(), job.stdout, job.stderr, job.console) == (0, "fit -\n", "", "")
    return package.strip("'")


def test_the_session_and_not_the_child_says_once_that_a_python_is_not_supported(debug):
    job = debug.launch(code=asking(*map(interpreter, ["3.9", "2.7", "3.9"])))
    assert (job.finish(), job.stdout, job.stderr) == (0, "['42', '42', '42']\n", "")
    for version in ("3.9", "2.7"):
        assert job.console.count(f"is not supported: it is Python {version}") == 1


def test_the_session_says_what_to_install_for_a_version_with_no_runtime(debug, only_312, other):
    site, python = other
    older = site / "dapdbg"  # It could not join, and would complain where the program reads it.
    older.mkdir()
    (older / "__init__.py").write_text("print('an older dapdbg')")
    shutil.copy(ROOT / "runtime/python/dapdbg.pth", site)
    job = debug.launch(code=asking(python, python))
    assert (job.finish(), job.stdout, job.stderr) == (0, "['42', '42']\n", "")
    (said,) = job.console.splitlines()
    assert "no runtime for Python 3.11. Install dapdbg " in said and f"into {python}." in said


def test_a_child_beside_another_version_of_dapdbg_uses_the_sessions(debug, other):
    site, python = other
    (install(site, "311") / "__init__.py").write_text("print('another dapdbg')")
    assert stop_in_child(debug, python) == str(PACKAGE)


def test_a_child_uses_its_own_installation_if_only_that_has_its_runtime(debug, only_312, other):
    site, python = other
    own = install(site, "311")
    assert stop_in_child(debug, python) == str(own)


def test_a_command_that_cannot_be_debugged_still_waits_to_tell_its_client(debug):
    words = ["--listen", "0", "--wait-for-client", interpreter("3.9"), "-c", "print(42)"]
    process = debug.start(*debug.command, *words)
    port = process.read_until(r"listening on [\d.]+:(\d+)", process.stderr)[1]
    job = debug.connect(int(port))
    job.initialize()
    job.request("attach")
    job.finish()
    assert "is not supported: it is Python 3.9" in job.console
    assert (process.finish(), process.out, process.err) == (0, "42\n", "")


@pytest.mark.parametrize("version", ["3.12", "2.7"])
def test_a_child_that_cannot_reach_the_adapter_says_nothing(debug, version):
    gone = {"DAPDBG_LINK": f"@dapdbg-gone-{debug.folder.name}", "PYTHONPATH": str(PACKAGE / "boot")}
    process = debug.start(interpreter(version), "-c", "print(42)", env=gone)
    assert (process.finish(), process.out, process.err) == (0, "42\n", "")
