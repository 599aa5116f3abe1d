"""notices.py LIBRARIES COMPILER OUT: copies the licenses of all that a portable wheel links in.

LIBRARIES and COMPILER are conda environments, and zlib's is beside COMPILER. Each library gets a
folder in OUT.
"""

import importlib.metadata
import json
import shutil
import sys
from pathlib import Path

LIBRARIES = ["asio", "cli11", "fmt", "nlohmann_json", "spdlog"]


def conda_licenses(environment: Path, package: str) -> Path:
    """conda leaves them in its package cache, so they are kept from a `conda clean`."""
    kept = environment / "share/licenses" / package
    if not kept.exists():
        (record,) = environment.glob(f"conda-meta/{package}-[0-9]*.json")
        cached = Path(json.loads(record.read_text())["extracted_package_dir"])
        shutil.copytree(cached / "info/licenses", kept)
    return kept


def main() -> None:
    libraries, compiler, out = map(Path, sys.argv[1:])
    folders = {package: conda_licenses(libraries, package) for package in LIBRARIES}
    folders["zlib"] = conda_licenses(compiler.with_name(f"zlib-{compiler.name}"), "zlib")
    folders["libstdc++"] = compiler / "share/licenses/gcc"
    # It comes inside GCC's package, which lacks its notice.
    folders["libbacktrace"] = Path(__file__).with_name("licenses") / "libbacktrace"
    files = importlib.metadata.files("pybind11") or []
    (folders["pybind11"],) = {
        Path(each.locate()).parent for each in files if each.name == "LICENSE"
    }
    for name, folder in folders.items():
        shutil.copytree(folder, out / name)


if __name__ == "__main__":
    main()
