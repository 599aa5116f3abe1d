"""The check of imports that `make lint` runs, on copies of the package with one fault each."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("_base/errors.py", "", ""),
        ("_base/errors.py", "from dapdbg._state import config", "not allowed to import"),
        ("_pipeline/names.py", "from dapdbg._pipeline import positions", "cycle"),
        ("loose.py", "", "dapdbg.loose"),
    ],
)
def test_a_wrong_import_fails(tmp_path, file, line, complaint):
    shutil.copytree(ROOT / "runtime/python/dapdbg", tmp_path / "dapdbg")
    with (tmp_path / "dapdbg" / file).open("a") as source:
        source.write(f"{line}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(
        [*command, "--config", ROOT / ".importlinter"],
        cwd=tmp_path,
        env={**os.environ, "COLUMNS": "200"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == (1 if complaint else 0), result.stdout
    assert complaint in result.stdout.partition("Broken contracts")[2]
