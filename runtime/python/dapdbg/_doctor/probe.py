"""Runs as a script in the interpreter that is examined, and prints one line of JSON.

With no argument it describes the interpreter. With a package, it tries that package's integrations.
It keeps to syntax that Python 3.6 accepts, so that it can say that one is too old.
"""

import importlib
import importlib.util
import json
import os
import platform
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_STANDARD = "the standard library"


def load_integrations() -> "Any":
    """By location, as a job does that has no dapdbg of its own."""
    spec = importlib.util.spec_from_file_location("dapdbg", os.path.join(_PACKAGE, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["dapdbg"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["dapdbg"])
    return importlib.import_module("dapdbg._integrations")


def package_of(integration: "Any") -> str:
    top: str = integration.module.partition(".")[0]
    return _STANDARD if top in sys.stdlib_module_names else top


def describe_interpreter() -> "dict[str, Any]":
    packages: dict[str, list[str]] = {}
    problem = ""
    if sys.implementation.name != "cpython" or not (3, 10) <= sys.version_info[:2] <= (3, 15):
        problem = "not supported. dapdbg needs CPython 3.10 to 3.15."
    else:
        try:
            for each in load_integrations().CATALOGUE:
                packages.setdefault(package_of(each), []).append(each.name)
        except ImportError as error:
            problem = f"the runtime does not load ({error}). Install dapdbg into this Python."
    return {
        "python": platform.python_version(),
        "machine": platform.machine(),
        "problem": problem,
        "packages": packages,
    }


def try_integration(integration: "Any") -> "dict[str, str]":
    top = integration.module.partition(".")[0]
    found = {"name": integration.name, "version": "", "status": "not installed", "reason": ""}
    if top not in sys.modules and importlib.util.find_spec(top) is None:
        return found
    try:
        if package_of(integration) != _STANDARD:
            found["version"] = str(getattr(importlib.import_module(top), "__version__", ""))
        importlib.import_module(integration.module)
    except Exception as error:
        if integration.module.startswith(str(getattr(error, "name", None))):
            return {**found, "status": "not needed", "reason": f"there is no {integration.module}"}
        return {**found, "status": "unknown", "reason": f"it cannot be imported: {error!r}"}
    return {**found, "status": integration.status, "reason": integration.reason}


def main() -> None:
    del sys.path[0]
    if len(sys.argv) == 1:
        answer = describe_interpreter()
    else:
        integrations = load_integrations()
        integrations.install()
        wanted = (each for each in integrations.CATALOGUE if package_of(each) == sys.argv[1])
        answer = {"integrations": list(map(try_integration, wanted))}
    print("\n" + json.dumps(answer), flush=True)
    os._exit(0)  # Some libraries take seconds to unload.


if __name__ == "__main__":
    main()
