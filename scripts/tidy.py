"""Runs clang-tidy on the C and C++ files named, or on all, with the flags of the dev build.

A file that passed is not checked again until it, a header of ours or the configuration changes.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = Path(sys.executable).with_name("clang-tidy")
PASSED = TIDY.parents[2] / "tidy-passed"

Entry = dict[str, str]


def sources_of(file: Path) -> list[Path]:
    """A file and all of ours that it includes. A unity file includes its target's sources."""
    files = [file]
    for each in files:
        names = re.findall(r'^#include "(.+)"', each.read_text(), re.MULTILINE)
        files += [
            ROOT / name for name in names if ROOT / name not in files and (ROOT / name).exists()
        ]
    return files[1:] if "Unity" in file.parts else files


def entries_to_check(wanted: set[Path]) -> list[Entry]:
    """The runtime is compiled for each interpreter, and checked for one with each kind of hook."""
    entries: list[Entry] = json.loads((ROOT / "build/dev/compile_commands.json").read_text())
    chosen = {
        entry["file"]: entry
        for entry in entries
        if not re.search(r"runtime_(?!31[12]\.)3\w+\.dir", entry["command"])
    }
    return [
        entry for file, entry in chosen.items() if not wanted or wanted & {*sources_of(Path(file))}
    ]


def fingerprint(file: Path) -> str:
    digest = hashlib.sha256(str(TIDY.stat().st_mtime).encode())
    for each in [ROOT / ".clang-tidy", *sources_of(file)]:
        digest.update(each.read_bytes())
    return digest.hexdigest()


def check(entry: Entry) -> bool:
    stamp = PASSED / fingerprint(Path(entry["file"]))
    if stamp.exists():
        return True
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        command = [str(TIDY), "--quiet", "--extra-arg=-Wno-error", "-p", folder, entry["file"]]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    PASSED.mkdir(exist_ok=True)
    entries = entries_to_check({Path(name).resolve() for name in sys.argv[1:]})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, entries))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
