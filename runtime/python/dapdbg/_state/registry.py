"""All that integrations add to the runtime. Each entry is put here, and taken out, by its owner."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import errors, frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._base.frames import Site


class Point:
    """A place where the runtime calls whoever has asked for it.

    The calls come in the order of the catalogue of integrations, after the runtime's own, whatever
    the program imported first. One that fails is reported to its owner, and the rest go on.
    """

    def __init__(self) -> None:
        #: Replaced and never changed, so that any thread can walk it.
        self._entries: tuple[tuple[int, Callable[..., Any], Callable[[Exception], None]], ...] = ()

    def add(
        self,
        function: Callable[..., Any],
        on_error: Callable[[Exception], None] | None = None,
        order: int = -1,
    ) -> None:
        entries = [*self._entries, (order, function, on_error or report_fault)]
        self._entries = tuple(sorted(entries, key=lambda entry: entry[0]))

    def remove(self, function: Callable[..., Any]) -> None:
        self._entries = tuple(entry for entry in self._entries if entry[1] is not function)

    def call(self, *arguments: Any) -> list[Any]:
        """Returns the results that are true."""
        found = (attempt(each, on_error, *arguments) for _, each, on_error in self._entries)
        return [result for result in found if result]

    def first(self, *arguments: Any) -> Any:
        """The first result that is true, or None."""
        for _, each, on_error in self._entries:
            if result := attempt(each, on_error, *arguments):
                return result
        return None


def attempt(
    function: Callable[..., Any], on_error: Callable[[Exception], None], *arguments: Any
) -> Any:
    """Calls code of ours so that only the program's own exceptions come out."""
    try:
        return function(*arguments)
    except Exception as error:
        if frames.is_from_signal_handler(error):
            raise
        on_error(error)
        return None


def report_fault(error: Exception) -> None:
    """For a fault that belongs to no integration."""
    text = f"dapdbg: an internal step failed: {errors.summarize(error)}\n"
    _runtime.output("important", text, text)


#: `()`, on any thread, after the client's settings or the job's stops have changed.
on_config = Point()
#: `()`, in a forked child.
on_fork = Point()
#: `()`, after the program's own `atexit` handlers.
on_exit = Point()
#: `()`, when the user's evaluation begins in the calling thread, and when it has ended.
on_evaluation = Point()
after_evaluation = Point()

#: `(exception, position, note)`, in the thread, before it stops for the `worker` filter.
on_worker_failure = Point()
#: `(text)`, in the parent of a worker that a signal has ended.
on_child_killed = Point()

#: `() -> str`: this process's name, such as `DataLoader worker 3`.
process_names = Point()
#: `(native_id) -> str`: a thread's name, which is shown after its process's.
thread_names = Point()
#: `(frames) -> (text, pid)`: what a stack is waiting for, and the process that owes it.
waits = Point()
#: `(level) -> level`: the dataset and index that one of a library's wrappers passes on to.
inner_levels = Point()
#: `(exception, position) -> str`: what is known of an exception's cause.
explanations = Point()
#: `(position, frames) -> str`: where the sample comes from, if that takes a search.
sources = Point()
#: `(fetcher, caller) -> callable`: what to call with `(indices, number)` as each of a DataLoader's
#: batches begins. It is asked once for a fetcher, which lasts for one epoch of one worker.
batch_starts = Point()
#: `(exception) -> bool`: whether it is a library's copy of one that has been stopped for.
echoes = Point()
#: `(exception) -> exception`: the one of another process that it stands for.
originals = Point()
#: `(stage, call) -> callable`: what a DataLoader's stage is to call instead, in a replay.
stage_watchers = Point()
#: `(native_id, position, most_bytes) -> (dict for JSON, blobs by name)`: the input of the work that
#: has failed, which a recording keeps for a replay.
replay_data = Point()

#: Each fills in a position from a frame of the function at that site. See `positions.locate`.
readers: dict[Site, Callable[[Any, Any], None]] = {}
#: The same, for a function that a boundary calls. Its frame is inside the stage.
body_readers: dict[Site, Callable[[Any, Any], None]] = {}
