"""The state that commands act on, and what the user is told when the job does something."""

from __future__ import annotations

import queue
import signal
from collections import deque
from collections.abc import Callable

from dapdbg.client.breakpoints import Breakpoint, Breakpoints
from dapdbg.client.catches import Catches
from dapdbg.client.dap import CLOSED, Client, DapError, Disconnected, Event, Json
from dapdbg.client.screen import Screen, Style, one_line
from dapdbg.client.session import CommandError, Selection, Session

from .view import View

_INTERRUPTED = Event("interrupted", {})


class Debugger:
    def __init__(self, client: Client, screen: Screen, *, owns_job: bool, script: str = "") -> None:
        self.screen = screen
        self.session = Session(client)
        self.breakpoints = Breakpoints(client)
        self.catches = Catches(client)
        self.view = View(screen, client)
        #: We started the job, so `quit` ends it. One that we attached to goes on.
        self.owns_job = owns_job
        #: The job was read from a recording, so it can only be looked at.
        self.is_recording = False
        #: The file that a bare line number means before the first stop.
        self.script = script
        #: For a file and a function: the expressions to display there, with their last values.
        self.displays: dict[tuple[str, str], dict[str, str]] = {}
        #: The breakpoint whose commands the user is about to type.
        self.awaiting_commands: Breakpoint | None = None
        #: What is left of the commands of the breakpoint that was hit.
        self.queued_lines: deque[str] = deque()

    def open(
        self, request: str, configuration: Json, give_up: Callable[[], bool] = lambda: False
    ) -> bool:
        """Sends `launch` or `attach`. True once the adapter is ready for breakpoints."""
        if not self.session.open(request, configuration, give_up):
            return False
        self.catches.set_defaults()
        return True

    def catch_up(self) -> bool:
        """Reports what happened while the user was typing. True if a thread stopped."""
        stopped = False
        while not self.session.ended:
            try:
                stopped |= self._handle(self.session.client.events.get_nowait())
            except queue.Empty:
                break
        return stopped

    def run_until_stop(
        self, start: Callable[[], None], steps_on: Callable[[Selection], bool] | None = None
    ) -> None:
        """Calls `start`, and returns at the next stop or when the job ends.

        A step's end that `steps_on` accepts is not shown, and another step follows it.

        Ctrl-C pauses the job. It comes as an event, since an exception could lose a stop that was
        half handled. A second one is an exception again, in case the adapter has hung.
        """
        is_interrupted = False

        def interrupt(*_: object) -> None:
            nonlocal is_interrupted
            is_interrupted = True
            signal.signal(signal.SIGINT, previous)
            self.session.client.events.put(_INTERRUPTED)

        previous = signal.getsignal(signal.SIGINT)
        signal.signal(signal.SIGINT, interrupt)
        try:
            start()
            while not self.session.ended:
                event = self._next_event()
                if event is _INTERRUPTED:
                    self.screen.line()
                    self.session.pause()
                elif self._handle(event, None if is_interrupted else steps_on):
                    break
            if is_interrupted:
                self.queued_lines.clear()  # They may end in `continue`.
        finally:
            signal.signal(signal.SIGINT, previous)

    def selected_source(self) -> list[str]:
        frame = self.session.selected().frame
        if not (lines := self.view.source_of(frame)):
            raise CommandError(f"cannot find the source of {frame.path}")
        return lines

    def displays_here(self) -> dict[str, str]:
        frame = self.session.selected().frame
        return self.displays.setdefault((frame.path, frame.function), {})

    def display(self, expression: str) -> None:
        """Shows the expression if its value is new."""
        try:
            value = self.session.evaluate(expression, "watch")
        except DapError as error:
            value = f"** {error} **"
        displays = self.displays_here()
        old, displays[expression] = displays.get(expression), value
        if value != old:
            was = "" if old is None else Style.DIM(f"  [old: {old}]")
            self.screen.line("display ", Style.BOLD(expression), f": {value}", was)

    def report_error(self, error: CommandError | DapError) -> None:
        self.screen.line(Style.RED(f"*** {str(error).rstrip()}"))

    def _next_event(self) -> Event:
        while True:
            try:
                # Python sleeps through a signal that comes just before the wait, so it is short.
                return self.session.client.events.get(timeout=0.2)
            except queue.Empty:
                pass

    def _handle(self, event: Event, steps_on: Callable[[Selection], bool] | None = None) -> bool:
        """True if it is a stop that was shown."""
        was_stopped = self.session.selection is not None
        self.session.follow(event)
        if event is CLOSED:
            self.report_error(Disconnected())
        elif event.name == "output":
            self._report_output(event.body)
        elif event.name == "breakpoint":
            self._report_breakpoint_change(event.body["breakpoint"])
        elif self.session.selection is None:
            if was_stopped:
                self.screen.line(Style.YELLOW("The selected thread is no longer stopped."))
        elif event.name == "stopped":
            if not (
                steps_on and event.body["reason"] == "step" and steps_on(self.session.selection)
            ):
                self._report_stop(event.body)
                return True
            self.session.step("next")
        return False

    def _report_output(self, output: Json) -> None:
        category = output.get("category", "console")
        if category in ("console", "important"):
            self.screen.line(Style.YELLOW(output["output"].removesuffix("\n")))
        elif category != "telemetry":
            self.screen.write(output["output"])

    def _report_breakpoint_change(self, status: Json) -> None:
        for point in self.breakpoints.with_ids([status.get("id", 0)]):
            line = point.line
            point.take_status(status)
            if point.line != line or (point.remark and not status["verified"]):
                self.view.breakpoint(point)

    def _report_stop(self, stop: Json) -> None:
        hit = self.breakpoints.with_ids(stop.get("hitBreakpointIds", []))
        lines = [line for point in hit for line in point.commands]
        self.queued_lines = deque(line for line in lines if line != "silent")
        if not (hit and all("silent" in point.commands for point in hit)):
            self._announce(stop, hit)
        for point in hit:
            point.hits += 1
            if point.temporary:
                self.breakpoints.remove(point)
            elif point.ignored:
                point.hits += point.ignored
                point.ignored = 0
                self.breakpoints.send(point)

    def _announce(self, stop: Json, hit: list[Breakpoint]) -> None:
        selection = self.session.selected()
        if self.is_recording:  # The adapter has said what failed, and where.
            selection.select_users_frame()
            return
        if stop["reason"] not in ("step", "goto"):
            cause = " ".join([stop["reason"], *(str(point.number) for point in hit)])
            name = one_line(self.session.threads().get(selection.thread, ""))
            self.screen.line(
                f"Thread {selection.thread} [", Style.GREEN(name), f"] stopped: {cause}"
            )
        if text := stop.get("text"):
            self.screen.line(Style.RED(text))
        if selection.frames:
            self.view.frame(selection.frame)
            for expression in list(self.displays_here()):
                self.display(expression)
