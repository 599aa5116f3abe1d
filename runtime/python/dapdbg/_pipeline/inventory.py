"""The versions and the user's files that a process has loaded, for a recording."""

from __future__ import annotations

import os
import sys

import dapdbg
from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STANDARD = os.path.dirname(os.__file__) + os.sep


def of_process() -> dict[str, Any]:
    """As `Inventory` in adapter/recorder/failure.hpp."""
    whole = of_modules(dict(sys.modules))
    own = {"python": sys.version.split()[0], "dapdbg": dapdbg.__version__}
    whole["versions"][:0] = [{"name": name, "version": version} for name, version in own.items()]
    return {"python": sys.executable, **whole}


def of_modules(modules: dict[str, object]) -> dict[str, Any]:
    versions, files = [], []
    for name, module in modules.items():
        if type(name) is not str or not issubclass(type(module), type(sys)):
            continue
        # By its dict, since a lazy module would load on any attribute.
        members = object.__getattribute__(module, "__dict__")
        path, version = members.get("__file__"), members.get("__version__")
        if type(path) is not str or (path.startswith(_STANDARD) and "-packages/" not in path):
            continue
        if "." not in name and issubclass(type(version), str):
            versions.append({"name": name, "version": str.__str__(version)})
        is_possible = name == "__main__" or (path.endswith(".py") and "-packages/" not in path)
        if is_possible and _runtime.owner_of(path) == "user":
            files.append(_runtime.source_path(path))
    return {"versions": versions, "user_files": files}
