"""Samples that the user has told the job to do without: by name, or each one that fails.

An integration whose stage can go on asks `is_skipped(key)` for a sample, by a key that is the same
in every worker and epoch, and gives that key to `skip` from its `Batch.skip`. At a failure it asks
its `Tally` whether it `allows` one more. If so it does not stop, but calls `log` and goes on.
"""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._base.frames import is_from_signal_handler
from dapdbg._pipeline import failures, history, names, positions
from dapdbg._state import alterations, config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Past both of these, the fault is taken to be in the code and not in the data.
_MOST_SHARE = 0.1
_FEWEST_FAILURES = 20
_MOST_LISTED = 10
_LOG_START = b'{"source": '

_skipped: frozenset[str] = frozenset()
_from_flag = os.environ.get("DAPDBG_SKIP_FAILURES", "")
_is_summing_up = False


def skip(key: str) -> None:
    """In every process, for the rest of the job."""
    global _skipped
    history.catch_up()
    _skipped |= {key}
    _runtime.unsettle_fetchers()
    alterations.note(skipped=key)


def is_skipped(key: str) -> bool:
    return key in _skipped


def skipped() -> frozenset[str]:
    return _skipped


def has_skips() -> bool:
    return bool(_skipped)


def skip_failures(path: str) -> None:
    """Raises OSError. adapter/cli/options.cpp takes the same care not to empty another file."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(_LOG_START)) not in (b"", _LOG_START):
                raise FileExistsError(f"{path} is there already, and is no log of failures")
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666))
    alterations.note(failure_log=os.path.abspath(path))


def failure_log() -> str:
    """The file that failures are logged to. Empty unless they are being skipped."""
    return (config.current and config.current["failure_log"]) or _from_flag


class Tally:
    """The failures of one worker in one epoch."""

    def __init__(self) -> None:
        self.samples = 0
        self._failures = 0

    def allows(self, error: BaseException) -> bool:
        if (
            not failure_log()
            or not isinstance(error, Exception)
            or isinstance(error, StopIteration)
        ):
            return False
        if isinstance(error, MemoryError) or is_from_signal_handler(error):
            return False  # Neither is the sample's fault.
        if self._failures < _FEWEST_FAILURES or self._failures < _MOST_SHARE * self.samples:
            return True
        tell(
            f"{self._failures} of a worker's {self.samples} samples have failed, which is over "
            f"{_MOST_SHARE:.0%}. No more are skipped.",
            once="too many failures",
        )
        return False

    def log(self, error: BaseException, position: positions.Position) -> None:
        """One line of JSON for a sample, however many epochs it fails in."""
        import json

        self._failures += 1
        if self._failures == 1:
            alterations.note()
        sum_up_at_exit()
        sites = positions.user_sites(next(iter(failures.frames_of(error)), None), most=1)
        entry = {
            "source": position.source,
            "sample": position.sample if position.item is None else position.item,
            "sampler_index": position.sampler_index,
            "loader": position.loader,
            "stage": position.stage,
            "transform": position.transform,
            "error": summarize(error),
            "line": next((f"{path}:{line}" for _, path, line in sites), None),
        }
        line = json.dumps(entry, default=repr)
        if _key_of(json.loads(line)) not in logged():
            with open(failure_log(), "ab", buffering=0) as file:  # One write, which is atomic.
                file.write(f"{line}\n".encode())


def logged() -> dict[str, dict[str, Any]]:
    """The samples in the log, as far as any process of this host has written it."""
    import json

    global _read_to
    try:
        with open(failure_log(), "rb") as file:
            file.seek(_read_to)
            lines = file.read().splitlines(keepends=True)
    except OSError:
        lines = []
    for line in lines:
        if line.endswith(b"\n"):
            _read_to += len(line)
            _logged.setdefault(_key_of(entry := json.loads(line)), entry)
    return _logged


_logged: dict[str, dict[str, Any]] = {}
_read_to = 0


def sum_up_at_exit() -> None:
    """For a process that consumes a loader. Of several ranks, only the first does."""
    global _is_summing_up
    if not _is_summing_up:
        _is_summing_up = True
        registry.on_exit.add(_sum_up)


def tell(text: str, *, once: str) -> None:
    """The user has asked for this on the command line, so with no client it goes there."""
    if _runtime.has_client():
        _runtime.output("console", f"dapdbg: {text}\n", once)
    elif once not in _told:
        _told.add(once)
        shown = "".join(each if each.isprintable() or each == "\n" else "?" for each in text)
        os.write(2, f"dapdbg: {shown}\n".encode())


_told: set[str] = set()


def _key_of(entry: dict[str, Any]) -> str:
    # A stream's item has another number in each epoch.
    has_name = entry["source"] is not None and entry["sampler_index"] is None
    return repr([entry["loader"], entry["source"], None if has_name else entry["sample"]])


def _sum_up() -> None:
    process = sys.modules.get("multiprocessing.process")
    if not failure_log() or names.rank() or (process and process.parent_process()):
        return
    entries = list(logged().values())
    lines = [f"skipped {len(entries)} failing sample(s). They are in {failure_log()}."]
    for each in entries[:_MOST_LISTED]:
        name = each["source"] or f"sample {each['sample']}"
        lines.append(f"  {name}: {each['error'].splitlines()[0][:200]}")
    if len(entries) > _MOST_LISTED:
        lines.append(f"  and {len(entries) - _MOST_LISTED} more")
    tell("\n".join(lines), once="skipped failures")


def _follow_config() -> None:
    global _skipped, _read_to, _log_followed
    if config.current is not None and not _skipped.issuperset(config.current["skipped"]):
        history.catch_up()
        _skipped = _skipped.union(config.current["skipped"])
    if _log_followed != failure_log():
        _log_followed, _read_to = failure_log(), 0
        _logged.clear()


_log_followed = failure_log()
registry.on_config.add(_follow_config)
_follow_config()
