"""The check of includes that `make lint` runs, on copies of the sources with one fault each."""

import shutil
import subprocess
import sys

import pytest
from harness import ROOT


def check(root):
    command = [sys.executable, ROOT / "scripts" / "check_includes.py", root]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_the_sources_keep_to_their_layers():
    result = check(ROOT)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "include", "complaint"),
    [
        ("adapter/core/job.cpp", '"adapter/os/loop.hpp"', "adapter/core may not include"),
        ("adapter/os/loop.cpp", "<adapter/core/job.hpp>", "adapter/os may not include"),
        ("protocol/link/codec.cpp", '"runtime/os/files.hpp"', "protocol/link may not include"),
        ("runtime/cpython/state/plan.cpp", '"runtime/cpython/stops/park.hpp"', "may not include"),
        ("runtime/cpython/state/plan.cpp", '"../stops/park.hpp"', "from the repository's root"),
        ("runtime/cpython/state/plan.cpp", '"runtime/cpython/state/code_info.hpp"', "each other"),
        ("runtime/extras/new.cpp", "<string>", "runtime/extras is in no layer"),
    ],
)
def test_a_wrong_include_fails(tmp_path, file, include, complaint):
    for tree in ("protocol", "adapter", "runtime"):
        shutil.copytree(ROOT / tree, tmp_path / tree, ignore=shutil.ignore_patterns("python"))
    (tmp_path / file).parent.mkdir(exist_ok=True)
    with (tmp_path / file).open("a") as source:
        source.write(f"#include {include}\n")
    result = check(tmp_path)
    assert result.returncode == 1
    assert complaint in result.stderr
