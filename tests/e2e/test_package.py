"""dapdbg as users get it: built by pip into a virtual environment outside the checkout."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT
from test_frameworks import check_tf_data

pytestmark = [pytest.mark.package, pytest.mark.timeout(1200)]


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("python", "source"), [("3.11", "wheel"), ("3.12", "git")])
def test_an_installed_dapdbg_stops_in_tf_data(debug, source):
    environment = debug.folder / "my env"
    run(debug.python, "-m", "venv", environment)
    python = environment / "bin" / "python"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", debug.folder, ROOT)
        run(python, "-m", "pip", "install", *debug.folder.glob("dapdbg-*.whl"))
    else:
        run(python, "-m", "pip", "install", f"git+file://{ROOT}")

    # TensorFlow is borrowed from the interpreter that the environment was made from.
    where = "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
    packages = Path(run(python, "-c", where))
    (packages / "frameworks.pth").write_text(run(debug.python, "-c", where))

    (module,) = packages.glob("dapdbg/_runtime.*.so")
    assert run("nm", "--dynamic", "--defined-only", "--just-symbols", module) == "PyInit__runtime\n"
    for binary in (module, packages / "dapdbg/bin/dapdbg-adapter"):
        needed = set(re.findall(r"NEEDED\s+([\w+]+)", run("objdump", "-p", binary)))
        assert needed <= {"libc", "libm", "libgcc_s", "libpthread", "libdl", "ld"}

    debug.command = [environment / "bin" / "dapdbg"]
    del debug.environment["DAPDBG_PYTHON"]
    check_tf_data(debug)

    # Under -I only the .pth file can load the runtime.
    job = debug.launch(code="import sys; breakpoint()", pythonArgs=["-I"])
    assert [stop.evaluate("sys.prefix") for stop in job.stops()] == [repr(str(environment))]
