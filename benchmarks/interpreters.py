"""The interpreters that `scripts/bench` has set up."""

from __future__ import annotations

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("DAPDBG_CACHE", Path.home() / ".cache" / "dapdbg"))
BUILD = Path(os.environ.get("DAPDBG_BUILD", ROOT / "build" / "release"))

SETTINGS = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    "HF_HUB_OFFLINE": "1",
    # On one core, a pool of threads would only spin.
    "OMP_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}


@dataclass(frozen=True)
class Interpreter:
    version: str

    @property
    def path(self) -> str:
        """In an environment of the benchmark's own, where there is one."""
        own = CACHE / "bench" / self.version
        return str((own if own.exists() else CACHE / "python" / self.version) / "bin" / "python")

    @property
    def has_monitoring(self) -> bool:
        return self.version not in ("3.10", "3.11")

    def environment(self, package: str = "") -> dict[str, str]:
        """Each debugger is importable only in its own runs."""
        homes = {"debugpy": CACHE / "debugpy" / self.version, "dapdbg": BUILD.resolve() / "python"}
        inherited = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
        return {**inherited, **SETTINGS, "PYTHONPATH": str(homes.get(package, ""))}

    def has(self, module: str) -> bool:
        return _has(self.path, module)

    def has_compiled_debugpy(self) -> bool:
        pattern = f"*cython*.cpython-{self.version.replace('.', '')}-*.so"
        return any((CACHE / "debugpy" / self.version).rglob(pattern))


@functools.cache
def _has(python: str, module: str) -> bool:
    code = f"import importlib.util as u, sys; sys.exit(not u.find_spec({module!r}))"
    return subprocess.run([python, "-c", code]).returncode == 0
