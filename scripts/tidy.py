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


def entries_to_check(wanted: set[Path]) -> list[Entry]:
    """The runtime is compiled once for each interpreter. Each file is checked for one of them."""
    entries: list[Entry] = json.loads((ROOT / "build/dev/compile_commands.json").read_text())
    entries.sort(key=lambda entry: bool(re.search(r"runtime_31[12]\.dir", entry["command"])))
    chosen = {entry["file"]: entry for entry in entries}
    return [entry for file, entry in chosen.items() if not wanted or Path(file) in wanted]


def fingerprint(file: Path) -> str:
    digest = hashlib.sha256(
        (ROOT / ".clang-tidy").read_bytes() + str(TIDY.stat().st_mtime).encode()
    )
    files = [file]
    for each in files:
        text = each.read_text()
        digest.update(text.encode())
        included = (ROOT / name for name in re.findall(r'^#include "(.+)"', text, re.MULTILINE))
        files += [path for path in included if path not in files and path.exists()]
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
