"""Where scripts/setup-editors and scripts/build-vsix put things."""

import os
from pathlib import Path

from harness.places import CACHE, ROOT

EDITORS = CACHE / "editors"
EXTENSION = ROOT / "clients" / "vscode"
CONFIGURATIONS = ROOT / "clients" / "editors"
VSIX = ROOT / "dist" / "dapdbg.vsix"


def activated(debug):
    """The environment of a shell whose `python3` is the test's interpreter, with dapdbg in it."""
    return {
        **debug.installed,
        "PATH": f"{Path(debug.python).parent}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(Path(debug.python).parents[1]),
    }
