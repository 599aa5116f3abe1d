"""What the client knows about the job: which threads are stopped, and where the user is looking."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field

from .dap import CLOSED, Client, DapError, Event, Json

#: In `pause`, which stops the whole job: show the main thread.
_MAIN = 0


class CommandError(Exception):
    """A command cannot be carried out as typed."""


def positive_number(text: str) -> int:
    if not text.strip().isdecimal() or int(text) == 0:
        raise CommandError(f"expected a positive number, not {text.strip()!r}")
    return int(text)


@dataclass(frozen=True)
class Frame:
    id: int
    function: str
    line: int
    source: Json = field(compare=False)
    #: A heading between frames, with no code of its own.
    is_label: bool = False
    #: Not the user's code. An editor dims it.
    is_library: bool = False

    @classmethod
    def label(cls, text: str) -> Frame:
        return cls(id=0, function=text, line=0, source={}, is_label=True)

    @property
    def path(self) -> str:
        return str(self.source.get("path") or self.source.get("name") or "")


@dataclass
class Selection:
    thread: int
    #: Innermost first.
    frames: list[Frame]
    depth: int = 0
    #: Where a bare `list` goes on from.
    listed_to: int = 0

    @property
    def frame(self) -> Frame:
        if not self.frames:
            raise CommandError("this thread has no Python frames")
        return self.frames[self.depth]

    @property
    def calls(self) -> list[Frame]:
        """The thread's own frames, without those that say where it came from."""
        return list(itertools.takewhile(lambda frame: not frame.is_label, self.frames))

    @property
    def height(self) -> int:
        """The selected frame's place from the outermost, which stays the same while it runs."""
        return len(self.calls) - self.depth

    def select_users_frame(self) -> None:
        own = (depth for depth, frame in enumerate(self.calls) if not frame.is_library)
        self.depth = next(own, 0)


class Session:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.selection: Selection | None = None
        #: A job that waits for its client starts only when this is set.
        self.configured = False
        #: Under `--hold`, a failure is waiting, and is reported once that is set.
        self.is_held = False
        self.ended = False
        #: The adapter went away while the job was running.
        self.was_cut_off = False
        self.exit_code: int | None = None
        self.just_my_code = True
        #: The threads whose stops the user has been shown, and has not yet resumed.
        self._shown: set[int] = set()
        self._all_stopped = False

    def open(self, request: str, configuration: Json, give_up: Callable[[], bool]) -> bool:
        """Sends `launch` or `attach`. True once the adapter is ready for breakpoints."""
        self.client.initialize()
        self.just_my_code = configuration["justMyCode"]
        response = self.client.send(request, **configuration)
        while not futures.wait([response], timeout=0.1).done:
            if give_up() and not futures.wait([response], timeout=0).done:
                return False
        response.result()
        return True

    def set_just_my_code(self, is_on: bool) -> None:
        self.client.request("dapdbg/configure", justMyCode=is_on)
        self.just_my_code = is_on

    def selected(self) -> Selection:
        if self.selection is None:
            raise CommandError("no thread is stopped. Use `pause`, or `continue` to a breakpoint")
        return self.selection

    def finish_configuration(self) -> None:
        if not self.configured:
            self.configured = True
            self.client.request("configurationDone")

    def leave(self, *, end_job: bool) -> None:
        try:
            if not end_job:
                self.finish_configuration()  # Or a job that waits for us never starts.
            self.client.request("disconnect", terminateDebuggee=end_job)
        except DapError:
            pass  # It ended first.
        self.ended = True

    def threads(self) -> dict[int, str]:
        threads = self.client.request("threads")["threads"]
        return {thread["id"]: thread["name"] for thread in threads}

    def stack(self, thread: int) -> list[Frame]:
        return [
            Frame(
                id=frame["id"],
                function=frame["name"],
                line=frame["line"],
                source=frame.get("source") or {},
                is_label=frame.get("presentationHint") == "label",
                is_library=frame.get("presentationHint") == "subtle"
                or (frame.get("source") or {}).get("presentationHint") == "deemphasize",
            )
            for frame in self.client.request("stackTrace", threadId=thread)["stackFrames"]
        ]

    def select(self, thread: int) -> None:
        self.selection = Selection(thread, self.stack(thread))

    def step(self, command: str) -> None:
        thread = self.selected().thread
        self.client.request(command, threadId=thread)
        self._shown.discard(thread)
        self.selection = None

    def jump(self, line: int) -> None:
        selection = self.selected()
        if selection.depth > 0:
            raise CommandError("only the newest frame can jump. `down` selects it")
        asked = self.client.request("gotoTargets", source=selection.frame.source, line=line)
        if not asked["targets"]:
            raise CommandError(f"there is no code at line {line} or after it")
        self.client.request("goto", threadId=selection.thread, targetId=asked["targets"][0]["id"])

    def replay(self) -> None:
        thread = self.selected().thread
        self.ask_frame("restartFrame")
        self._shown.discard(thread)
        self.selection = None

    def leave_by(self, source: str) -> None:
        """Evaluates a call by which the thread leaves its stop."""
        thread = self.selected().thread
        self.evaluate(source, "repl")
        self._shown.discard(thread)
        self.selection = None

    def resume(self) -> None:
        """Continues from each stop that was shown, whichever thread the user has moved to since.

        A thread that still waits its turn is left alone, so that its hit is not lost.
        """
        self.finish_configuration()
        threads, self._shown, self.selection = sorted(self._shown), set(), None
        for thread in threads[:1] if self._all_stopped else threads:
            self.client.request("continue", threadId=thread)

    def resume_all(self) -> None:
        self.finish_configuration()
        self._shown, self.selection = set(), None
        self.client.request("dapdbg/continueAll")

    def pause(self) -> None:
        self.finish_configuration()
        try:
            self.client.request(
                "pause", threadId=self.selection.thread if self.selection else _MAIN
            )
        except DapError:
            if self.threads():
                raise
            raise CommandError(
                "no Python process is running now. `continue` waits for the next; `quit` leaves"
            ) from None

    def ask_frame(self, command: str, **arguments: object) -> Json:
        """A request about the selected frame, or about the whole job if there is none."""
        if self.selection is not None and self.selection.frames:
            arguments["frameId"] = self.selection.frame.id
        return self.client.request(command, **arguments)

    def evaluate(self, source: str, context: str) -> str:
        return str(self.ask_frame("evaluate", expression=source, context=context)["result"])

    def scope(self, name: str) -> list[Json]:
        """The rows of one of the selected frame's scopes. Empty if it has no such scope."""
        scopes = self.client.request("scopes", frameId=self.selected().frame.id)["scopes"]
        return [row for scope in scopes if scope["name"] == name for row in self.children(scope)]

    def children(self, parent: Json) -> list[Json]:
        reference = parent["variablesReference"]
        return list(self.client.request("variables", variablesReference=reference)["variables"])

    def has_returned_from(self, function: str) -> bool:
        """Whether a function of this name returned during the step that has just ended."""
        returned = (row["name"] for row in self.scope("Locals") if row["name"].startswith("(ret"))
        return any(name.replace(".", " ").split()[-1] == function for name in returned)

    def follow(self, event: Event) -> None:
        """Keeps the state in step with the adapter's."""
        body = event.body
        if event is CLOSED:
            self.ended = self.was_cut_off = True
        elif event.name == "terminated":
            self.ended = True
        elif event.name == "dapdbg/held":
            self.is_held = True
        elif event.name == "exited":
            self.exit_code = body["exitCode"]
        elif event.name == "stopped":
            self._shown.add(body["threadId"])
            self._all_stopped = body.get("allThreadsStopped", False)
            try:
                self.select(body["threadId"])
                if body["reason"] == "exception":
                    self.selected().select_users_frame()
            except DapError:
                self.selection = None  # Its process died before we could look.
        else:
            self._shown = {thread for thread in self._shown if not _resumes(event, thread)}
            if self.selection is not None and _resumes(event, self.selection.thread):
                self.selection = None


def _resumes(event: Event, thread: int) -> bool:
    is_ours: bool = event.body.get("threadId") == thread
    if event.name == "continued":
        return is_ours or bool(event.body.get("allThreadsContinued"))
    return event.name == "thread" and event.body["reason"] == "exited" and is_ours
