"""dapdbg as users get it: a portable wheel, or built by pip, outside the checkout."""

import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from harness import ROOT, interpreter
from harness.old_system import OldSystem
from harness.places import PORTABLE
from harness.wheels import PROCESSOR, run, the_wheel, versions_of, wheels
from test_frameworks import check_tf_data

pytestmark = pytest.mark.package

GLIBC = "__import__('os').confstr('CS_GNU_LIBC_VERSION')"


def make_environment(debug, *prefix, folder):
    """Returns its interpreter. The `dapdbg` command is then the one installed there."""
    environment = folder / "env"
    run(*prefix, debug.python, "-m", "venv", environment)
    debug.command = [*prefix, environment / "bin/dapdbg"]
    del debug.environment["DAPDBG_PYTHON"]
    return environment / "bin/python"


def borrow_frameworks(debug, python):
    where = "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
    Path(run(python, "-c", where), "frameworks.pth").write_text(run(debug.python, "-c", where))


def install_wheel(system, python):
    run(*system.prefix, python, "-m", "pip", "install", "--no-index", the_wheel())


@pytest.mark.parametrize("wheel", wheels() or [None], ids=lambda path: str(path).split("-")[-1])
def test_a_wheel_holds_what_its_name_promises_and_needs_only_the_c_runtime(wheel, tmp_path):
    wheel = wheel or the_wheel()
    platform = wheel.stem.rpartition("-")[2]
    processor = platform.removeprefix("manylinux_2_28_")
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    glibc = re.search(rf'following platform tag: "manylinux_2_(\d+)_{processor}"', verdict)
    assert glibc and int(glibc[1]) <= 28, verdict

    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    (notices,) = tmp_path.glob("*.dist-info/licenses")
    licensed = {each.relative_to(notices).parts[0] for each in notices.rglob("*") if each.is_file()}
    assert licensed == {
        *("asio", "cli11", "fmt", "libbacktrace", "libstdc++", "nlohmann_json", "pybind11"),
        *("spdlog", "zlib"),
    }

    runtimes = sorted(tmp_path.glob("dapdbg/_runtime.*.so"))
    assert {each.name for each in runtimes} == {
        f"_runtime.cpython-{version.replace('.', '')}-{processor}-linux-gnu.so"
        for version in versions_of(wheel)
    }
    for runtime in runtimes:
        exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", runtime)
        assert exported == "PyInit__runtime\n"
    for binary in (*runtimes, tmp_path / "dapdbg/bin/dapdbg-adapter"):
        headers = run("readelf", "--dynamic", "--sections", binary)
        needed = set(re.findall(r"NEEDED.*\[([\w+]+)", headers))
        assert {"libc"} <= needed <= {"libc", "libm", "libgcc_s", "libpthread", "libdl", "ld"}
        assert not re.search(r"RPATH|RUNPATH|\.symtab", headers)
        # Grace and RHEL 8 run aarch64 with pages of 64 KB.
        alignments = re.findall(r"LOAD .* (0x\w+)", run("readelf", "--segments", "--wide", binary))
        assert {*alignments} == {"0x10000" if processor == "aarch64" else "0x1000"}


@pytest.mark.parametrize("python", [v for each in wheels(PROCESSOR) for v in versions_of(each)])
def test_with_no_root_no_compiler_and_an_old_glibc_a_pools_task_stops(debug):
    system = OldSystem(debug, the_wheel())
    python = make_environment(debug, *system.prefix, folder=system.home)
    began = time.monotonic()
    install_wheel(system, python)
    job = debug.launch("pool_cases.py", args=["processes", "swallows"], break_at="swallowed")
    stop = job.next_stop()
    print(f"{time.monotonic() - began:.1f} s from `pip install` to the stop")
    assert stop.evaluate(GLIBC) == "'glibc 2.28'"
    assert stop.evaluate("os.geteuid() != 0, bool(multiprocessing.parent_process())") == (
        "(True, True)"
    )
    compilers = "[*filter(None, map(__import__('shutil').which, ['cc', 'c++', 'gcc', 'g++']))]"
    assert stop.evaluate(compilers) == "[]"
    numbers = [stop.locals["number"]]
    stop.resume()
    numbers += [each.locals["number"] for each in job.stops()]
    assert sorted(numbers) == ["1", "2", "3", "4"]
    assert (job.finish(), job.stdout, job.stderr) == (0, "[1, 2, 3, 4]\n", "")


def test_on_an_old_glibc_a_loader_another_python_and_a_running_job_are_debugged(debug):
    other = interpreter("3.11")
    system = OldSystem(debug, the_wheel(), Path(other).parents[1])
    python = make_environment(debug, *system.prefix, folder=system.home)
    install_wheel(system, python)
    borrow_frameworks(debug, python)

    job = debug.launch("torch_loader.py", args=["fork"], break_at="getitem")
    seen = sorted((stop.locals["index"], stop.thread_name) for stop in job.stops())
    assert [index for index, _ in seen] == [*"012345"]
    assert all("DataLoader worker" in name for _, name in seen)
    assert job.finish() == 0

    child = f"import subprocess; subprocess.run([{other!r}, '-c', 'import sys; breakpoint()'])"
    job = debug.launch(code=child, cwd="/tmp")
    assert [stop.evaluate("sys.version_info[:2]") for stop in job.stops()] == ["(3, 11)"]

    # Under -I only the .pth file can load the runtime.
    job = debug.launch(code="import sys; breakpoint()", pythonArgs=["-I"])
    assert [stop.evaluate("sys.executable") for stop in job.stops()] == [repr(str(python))]

    # Before glibc 2.34, what the injected thread calls is spread over several libraries.
    program = debug.write("home/waits.py", "print(__import__('os').getpid())\ninput()\npass\n")
    process = debug.start(*system.prefix, python, "-u", program)
    job = debug.adapter()
    job.program = program
    job.request("attach", processId=int(process.stdout.readline()))
    job.configure(break_at=3)
    print(file=process.stdin, flush=True)
    assert [stop.evaluate(GLIBC) for stop in job.stops()] == ["'glibc 2.28'"]
    assert (process.finish(), process.err) == (0, "")


@pytest.mark.timeout(1200)
def test_from_a_git_url_pip_needs_only_a_compiler(debug):
    """This compiler cannot see /usr/include. A local copy stands for the downloads."""
    folder = debug.folder / "my é"
    python = make_environment(debug, folder=folder)
    tools = PORTABLE / PROCESSOR / "bin" / f"{PROCESSOR}-conda-linux-gnu"
    settings = {
        "CC": f"{tools}-gcc",
        "CXX": f"{tools}-g++",
        "CMAKE_ARGS": f"-DDAPDBG_DOWNLOAD=OFF -DCMAKE_PREFIX_PATH={PORTABLE}/libraries",
        "CMAKE_PREFIX_PATH": f"{PORTABLE}/zlib-{PROCESSOR}",
    }
    install = [python, "-m", "pip", "install", "--verbose", f"git+file://{ROOT}"]
    built = subprocess.run(install, env=os.environ | settings, cwd=folder, capture_output=True)
    log = (built.stdout + built.stderr).decode()
    assert built.returncode == 0, log
    assert dict(re.findall(r"Found (\w+) [\d.]+ in (.+)", log)) == dict.fromkeys(
        ["asio", "CLI11", "nlohmann_json", "spdlog"], f"{PORTABLE}/libraries/include"
    ) | {"zlib": f"{PORTABLE}/zlib-{PROCESSOR}/include"}

    borrow_frameworks(debug, python)
    demo = debug.start(python, ROOT / "scripts/demo.py")
    assert demo.finish() == 0, demo.err
    assert re.findall(r"at func \(tf_data_map.py:9\)\n(?:  .*\n)*?  x = .*(\d)\n", demo.out) == [
        *"123"
    ]
    check_tf_data(debug)
