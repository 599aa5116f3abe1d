"""Times the listing of a frame with huge and hostile locals, and measures the memory that it takes.

Run it after `make build`, with the tools' Python: benchmarks/large_locals.py [VERSION...]
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import Debug

RUNS = 5

PROGRAM = """\
import os
import numpy


class Endless:
    def __repr__(self):
        while True:
            pass


def load():
    pid = os.getpid()
    blob = os.urandom(50_000_000)
    array = numpy.arange(1 << 28, dtype=numpy.float32)
    items = list(range(10_000_000))
    endless = Endless()
    sample = {"path": "a.png", "label": 3}
    return  # @stop


print(os.getpid(), flush=True)
load()
"""


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def measure(version: str) -> tuple[float, float, dict[str, str]]:
    """The seconds from the stop to its locals, the growth of peak memory, and the locals."""
    with tempfile.TemporaryDirectory() as folder, Debug(version, Path(folder)) as debug:
        job = debug.launch(debug.write("large.py", PROGRAM), break_at="stop")
        stop = job.next_stop()
        job.wait_for_output("\n")
        pid = int(job.stdout)
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak to the present size.
        memory, began = peak_megabytes(pid), time.perf_counter()
        shown = stop.locals
        seconds, extra = time.perf_counter() - began, peak_megabytes(pid) - memory
        assert (shown["pid"], shown["sample"]) == (str(pid), "{'path': 'a.png', 'label': 3}")
        stop.resume()
        assert job.finish() == 0
    return seconds, extra, shown


def main() -> None:
    for version in sys.argv[1:] or ["3.11", "3.12"]:
        seconds, extras, listings = zip(*(measure(version) for _ in range(RUNS)), strict=True)
        print(
            f"{version}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s, "
            f"at most {max(extras):.1f} MB more"
        )
        for name, text in listings[-1].items():
            print(f"  {name} = {text if len(text) < 100 else f'{text[:40]} … {text[-30:]}'}")


if __name__ == "__main__":
    main()
