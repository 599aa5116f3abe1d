"""Lays out a thread's calls as the rows of a stack, the one to look at first."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._pipeline import positions
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

#: The modules of `multiprocessing` that start a child.
_STARTERS = ("process", "context", "spawn", "forkserver", "popen_")


class Entry:
    """One row: a frame at a line, or with no frame a heading or a line that has run."""

    __slots__ = ("frame", "has_raised", "is_dimmed", "label", "line", "owner", "site", "variables")

    def __init__(
        self,
        frame: FrameType | None,
        line: int | None = 0,
        label: str = "",
        site: frames.Site | None = None,
        variables: dict[str, object] | None = None,
        has_raised: bool = False,
    ) -> None:
        self.frame = frame
        self.line = line or 0
        self.label = label
        self.site = site
        self.variables = variables
        self.has_raised = has_raised
        self.owner = frames.owner_of(frame) if frame else _runtime.owner_of(site[1]) if site else ""
        self.is_dimmed = self.owner != "user"


def of_traceback(exception: BaseException | None) -> list[Entry]:
    entries = []
    traceback = None if exception is None else exception.__traceback__
    while traceback is not None:
        entries.append(Entry(traceback.tb_frame, traceback.tb_lineno, has_raised=True))
        traceback = traceback.tb_next
    return entries[::-1]


def arrange(calls: list[Entry]) -> list[Entry]:
    """The calls of this process, and then under headings what else explains them.

    Most clients select the first row whatever it is. So that is the user's last frame, and the
    library's frames that raised below it get a heading of their own.
    """
    stack = [entry.frame for entry in calls if entry.frame]
    own_count = len(calls) - len(stack) + positions.own_depth(stack)
    own, inherited = calls[:own_count], calls[own_count:]
    top = _top_of(own)
    callees, own = own[:top], own[top:]
    # VS Code passes over dimmed rows, and shows an exception only on the one that it selects.
    if own and (own[0].has_raised or own[0].site or all(entry.is_dimmed for entry in own)):
        own[0].is_dimmed = False

    heading, sites = positions.locate(stack).origin or ("", ())
    return [
        *own[:1],
        *_folded(own[1:]),
        *_section("Raised in", callees),
        *_section(heading, [Entry(None, site=site) for site in sites]),
        *_section("Started from", _folded(inherited)),
    ]


def _top_of(calls: list[Entry]) -> int:
    """Of the frames that an exception has left: the user's last, or else the last with a source."""
    raised = [(at, entry) for at, entry in enumerate(calls) if entry.has_raised and entry.frame]
    users = (at for at, entry in raised if entry.owner == "user")
    python = (
        at for at, entry in enumerate(calls) if not (entry.frame and frames.is_native(entry.frame))
    )
    return next(users, next(python, 0))


def _folded(entries: list[Entry]) -> list[Entry]:
    if config.current is not None and not config.current["just_my_code"]:
        return entries
    return [entry for entry in entries if not (entry.frame and _starts_child(entry.frame))]


def _starts_child(frame: FrameType) -> bool:
    name = frame.f_globals.get("__name__")
    package, _, module = name.partition(".") if type(name) is str else ("", "", "")
    if package in ("multiprocessing", "multiprocess"):
        return module.startswith(_STARTERS)
    # A spawned child's command line.
    is_command = frame.f_back is None and frame.f_code.co_filename == "<string>"
    return is_command and frames.owner_of(frame) != "user"


def _section(heading: str, entries: list[Entry]) -> list[Entry]:
    return [Entry(None, label=heading), *entries] if entries else []
