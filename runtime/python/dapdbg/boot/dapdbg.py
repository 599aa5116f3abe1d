"""Stands in for the package while `site` runs, and picks the installation that will join.

This folder is then first on the path, so this file is found even by the dapdbg.pth of another
version. The session's own installation is sure to fit its adapter. It is loaded by location, since
its parent folder may hold another interpreter's libraries.
"""

import _frozen_importlib_external as _machinery
import _imp
import os
import sys

import _frozen_importlib as _importlib  # isort: skip


def _pick_package() -> str:
    boot = os.path.dirname(os.path.abspath(__file__))
    sessions = os.path.dirname(boot)
    if os.path.exists(os.path.join(sessions, "_runtime" + _imp.extension_suffixes()[0])):
        return sessions
    # An installation with no such file as this one would complain in the job's output.
    for entry in sys.path:
        package = os.path.join(entry, "dapdbg")
        if package != sessions and os.path.exists(os.path.join(package, "boot", "dapdbg.py")):
            return package
    return sessions


_spec = _machinery.spec_from_file_location("dapdbg", os.path.join(_pick_package(), "__init__.py"))
assert _spec is not None and _spec.loader is not None
sys.modules["dapdbg"] = _importlib.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["dapdbg"])
