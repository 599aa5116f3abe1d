"""Runs a job with recording on, and reads what it leaves."""

import re
import zipfile

from harness.places import PROGRAMS, line_of
from harness.recordings import show, show_json

CASES = PROGRAMS / "night_cases.py"
LOADER = PROGRAMS / "night_loader.py"
FOLDER = "night"


def start(debug, *words, **options):
    """`dapdbg record`. `words` are any flags, and then the program."""
    return debug.start(*debug.command, "record", "--to", FOLDER, *words, **options)


def record(debug, *words, status=1, **options):
    """The same, to the job's end."""
    process = start(debug, *words, **options)
    assert process.finish() == status, process.err
    return Recorded(debug, process)


def files(debug):
    return sorted((debug.folder / FOLDER).glob("*"))


def own_lines(text):
    """The job's part of its standard error."""
    return [line for line in text.splitlines() if not line.startswith("dapdbg: ")]


def check_sample(debug, night, mark=None):
    """For `LOADER`. Returns what `dapdbg show` prints."""
    text = show(debug, night.path)
    assert "\n  on sample 7321\n" in text
    assert re.fullmatch(r"DataLoader worker [01]", night.shown["thread"])
    if mark:
        assert f"night_loader.py:{line_of(LOADER, mark)} in __getitem__" in text
        assert night.locals["path"] == "'photos/7321.jpg'"
    assert (night.cause["survived"], night.whole["survived_count"]) == (False, 0)
    return text


class Recorded:
    """A job's one file, as `dapdbg show --json` gives it."""

    def __init__(self, debug, process=None, path=None):
        self.process = process
        (self.path,) = [path] if path else files(debug)
        self.shown = show_json(debug, self.path)
        self.cause, self.pipeline = self.shown["cause"], self.shown["pipeline"]
        (self.whole,) = self.shown["recordings"]
        self.variables = {each["name"]: each for each in self.shown["locals"]}
        self.locals = {name: each["value"] for name, each in self.variables.items()}
        self.threads = [each for it in self.whole["processes"] for each in it["threads"]]

    @property
    def report(self):
        """What dapdbg added to the job's standard error."""
        return [line for line in self.process.err.splitlines() if line.startswith("dapdbg: ")]

    def is_at(self, mark):
        frame = self.shown["frame"]
        assert frame["line"] == line_of(frame["path"], mark), frame
        return True

    def members(self):
        with zipfile.ZipFile(self.path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
