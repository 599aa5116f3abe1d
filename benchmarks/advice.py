"""`python -m benchmarks.advice`: takes `dapdbg profile`'s advice, and compares the gain with the
prediction. The loaders are those with planted causes that the tests use.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.interpreters import ROOT, Interpreter

PROGRAM = ROOT / "tests" / "programs" / "slow_loaders.py"
#: By how much a gain may differ from its prediction.
TOLERANCE = 0.25


class Case(NamedTuple):
    title: str
    cause: str
    #: The program's name for the loader without that cause, where the advice is no setting.
    cured: str = ""
    cure: str = ""


CASES = [
    Case("Slow storage", "storage"),
    Case("Worker start-up in short epochs", "short_epochs"),
    Case("One slow transform", "shared_call", "without_elastic", "Take it out"),
    Case("A slow collate", "collate", "without_padding", "Take its work out"),
    Case("A thread that hogs the GIL", "gil_in_worker", "without_hog", "Take it out"),
]


class Trial:
    def __init__(self, python: Interpreter, folder: str, seconds: float) -> None:
        self._python, self._folder, self._seconds = python, folder, str(seconds)

    def first_finding(self, cause: str) -> dict[str, Any]:
        path = Path(self._folder, "profile.json")
        self._run("-m", "dapdbg", "profile", "--json", path, PROGRAM, cause, self._seconds)
        finding: dict[str, Any] = json.loads(path.read_text())["findings"][0]
        return finding

    def speed(self, cause: str, settings: dict[str, Any]) -> float:
        """Batches a second, by the program's own stopwatch, with no profile."""
        said = self._run(PROGRAM, cause, self._seconds, json.dumps(settings))
        return float(json.loads(said)["batchesPerSecond"])

    def _run(self, *words: str | Path) -> str:
        return subprocess.check_output(
            [self._python.path, *words],
            cwd=self._folder,
            env=self._python.environment("dapdbg"),
            text=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="for how long each run loads")
    options = parser.parse_args()
    print("| Cause | Change | Predicted | Measured | Off by |\n|---|---|---|---|---|")
    misses = 0
    with tempfile.TemporaryDirectory(prefix="dapdbg-bench-") as folder:
        trial = Trial(Interpreter("3.12"), folder, options.seconds)
        for case in CASES:
            finding = trial.first_finding(case.cause)
            settings, predicted = finding["settings"], finding["gain"]
            gain = trial.speed(case.cured or case.cause, settings) / trial.speed(case.cause, {})
            change = ", ".join(f"`{name}={value}`" for name, value in settings.items())
            error = gain / predicted - 1
            misses += abs(error) > TOLERANCE
            cells = (change or case.cure, f"{predicted:.2f}x", f"{gain:.2f}x", f"{error:+.0%}")
            print("|", " | ".join([case.title, *cells]), "|", flush=True)
    if misses:
        sys.exit(f"{misses} gains are not within {TOLERANCE:.0%} of their predictions.")


if __name__ == "__main__":
    main()
