"""The tools. A docstring here is what the agent reads, and a signature is the tool's schema."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from typing import Literal

from dapdbg.client import connections
from dapdbg.client.dap import Client, Json
from dapdbg.client.session import CommandError

from . import profiles, reports
from .answer import Answer
from .job import Job
from .places import Place

MOST_WAIT_SECONDS = 300
#: What a call may take beyond its wait. Most hosts give up on a call after a minute.
ANSWER_SECONDS = 25

_STEPS = {"step_over": "next", "step_into": "stepIn", "step_out": "stepOut"}

Filters = dict[str, bool | str]


class Tools:
    """One job at a time, and one call at a time: server.py sees to that."""

    def __init__(self) -> None:
        #: Set when the caller no longer wants the present call's answer.
        self.cancelled = threading.Event()
        self._job: Job | None = None
        self._places: list[Place] = []
        self._filters: Filters = {}

    def all(self) -> list[Callable[..., Answer]]:
        return [
            *(self.run, self.attach, self.open_recording, self.set_breakpoints, self.resume),
            *(self.evaluate, self.stacks, self.retry, self.profile, self.end),
        ]

    def run(
        self,
        command: list[str],
        cwd: str = ".",
        env: dict[str, str] | None = None,
        breakpoints: list[Place] | None = None,
        filters: Filters | None = None,
        wait_seconds: float = 30,
    ) -> Answer:
        """Starts a job under the debugger, and runs it to its first stop, its end, or a hang.

        `command` is a script and its arguments, such as ["train.py", "--fast"], or any command,
        such as ["torchrun", "--nproc-per-node=2", "train.py"]. Try it with no breakpoint first: a
        failure in any worker stops on the line that raised, with its sample and locals.
        `breakpoints` and `filters` are as in `set_breakpoints`. Any earlier job is ended.
        """
        folder = _folder(cwd)
        launch = {**_target(command), "cwd": folder, "env": env or {}}
        self._remember(breakpoints, filters, folder)
        return self._begin(connections.start_adapter, "launch", launch, folder, wait_seconds)

    def attach(
        self,
        address: str = "",
        pid: int = 0,
        breakpoints: list[Place] | None = None,
        filters: Filters | None = None,
        wait_seconds: float = 10,
    ) -> Answer:
        """Attaches to a running job, and waits for its next stop. It runs on when we leave.

        Give the `address`, PORT or HOST:PORT, of a job that was started with `dapdbg --listen`, or
        the `pid` of any Python process.
        """
        if bool(address) == bool(pid):
            raise CommandError("give one of `address` and `pid`")
        self._remember(breakpoints, filters, os.getcwd())
        attach: Json = {"token": os.environ.get("DAPDBG_TOKEN")}

        def connect() -> Client:
            try:
                return Client.connect(address) if address else connections.connect_to_pid(pid)
            except connections.NotStartedByUs:
                attach["processId"] = pid
                return connections.start_adapter()

        answer = self._begin(connect, "attach", attach, os.getcwd(), wait_seconds)
        if self._job is not None:
            self._job.address, self._job.pid = address, pid
        return answer

    def open_recording(self, path: str) -> Answer:
        """Opens a failure that `dapdbg record` kept: a file, or a folder for its newest.

        Then `evaluate` reads recorded names, such as `batch["x"]`, in any frame. No code runs.
        """
        launch = {"recording": os.path.abspath(os.path.expanduser(path))}
        return self._begin(connections.start_adapter, "launch", launch, os.getcwd(), 10)

    def set_breakpoints(
        self, breakpoints: list[Place] | None = None, filters: Filters | None = None
    ) -> Answer:
        """Replaces all breakpoints, or the changes to the filters, for this job and later ones.

        A breakpoint fires in every thread and worker. A filter is true, false or a condition:
        `worker` and `uncaught` are on by default, and `raised`, `nonFinite`, `shapeChange`,
        `slowSample` and `duplicateData` are off.
        """
        if self._job is None or self._job.session.ended:
            self._remember(breakpoints, filters, self._job.folder if self._job else os.getcwd())
            return Answer(f"{len(self._places)} kept for the next job.")
        job = self._current()
        if breakpoints is not None:
            job.set_breakpoints(breakpoints)
        if filters is not None:
            job.set_filters(filters)
        self._remember(breakpoints, filters, job.folder)
        return reports.breakpoints(job)

    def resume(
        self,
        action: Literal["continue", "step_over", "step_into", "step_out", "pause", "wait"],
        wait_seconds: float = 30,
    ) -> Answer:
        """Moves the job, and returns the next stop: place, source, pipeline position and locals.

        "wait" moves nothing. A stop that came between two calls is shown, and not passed over.
        """
        job = self._current(wait_seconds)
        session = job.session
        if job.is_stop_new and action not in ("wait", "pause"):
            return reports.state(job).say(f"This stop is new, so {action} was not done.")
        if job.is_stop_new or session.ended or (action == "wait" and session.selection):
            return reports.state(job)
        if action in _STEPS:
            session.step(_STEPS[action])
        elif action == "continue":
            session.resume()
        elif action == "pause":
            session.pause()
        return self._wait(job, wait_seconds)

    def evaluate(
        self, code: str, frame: int | None = None, thread: int = 0, everywhere: bool = False
    ) -> Answer:
        """Runs a Python expression or statements in the stopped frame. Assignments take effect.

        `frame` is a number from Frames, and `thread` one from `stacks`; both stay selected. With
        `everywhere`, an expression is evaluated in every worker and rank, stopped or not.
        `pipeline` has `sample`, `source`, `samples`, `batch`, `epoch`, `worker` and `history()`.
        """
        job = self._current()
        session = job.session
        if everywhere:
            return Answer().quote("Values", [session.evaluate(f"%all {code}", "repl")])
        if thread:
            session.select(thread)
            session.selected().select_users_frame()
        if frame is not None:
            selection = session.selected()
            if not 0 <= frame < len(selection.frames) or selection.frames[frame].is_label:
                raise CommandError(f"this thread has no frame {frame}")
            selection.depth = frame
        result = session.ask_frame("evaluate", expression=code, context="repl")
        return reports.add_output(reports.value(job, result), job)

    def stacks(self, library_frames: bool = False) -> Answer:
        """Shows where each thread of each process is, and who waits for whom. It stops nothing."""
        job = self._current()
        lines = reports.stack_lines(job, is_brief=not library_frames)
        answer = Answer().quote("Stacks, the odd ones first", lines, 4200)
        threads = job.session.threads().items()
        return answer.quote("Numbers for `evaluate`", [f"{key} {name}" for key, name in threads])

    def retry(
        self, action: Literal["replay", "skip"], sample: int | None = None, wait_seconds: float = 30
    ) -> Answer:
        """Gets past a bad sample or task without starting the job again.

        "replay" takes your edits to the source, runs it again, and stops on its first line. "skip"
        leaves the sample in hand, or `sample`, out for the rest of the job, and continues.
        """
        job = self._current(wait_seconds)
        if action == "replay":
            job.session.replay()
            job.set_breakpoints(self._places)  # An edit may have moved their lines.
        else:
            job.session.evaluate(f"__pipeline__.skip({sample})", "repl")
            job.session.resume()
        return self._wait(job, wait_seconds)

    def profile(
        self,
        command: list[str] | None = None,
        cwd: str = ".",
        env: dict[str, str] | None = None,
        address: str = "",
        pid: int = 0,
        seconds: float = 20,
    ) -> Answer:
        """Says why a data loader is slow: the wait, the slowest steps and samples, and advice.

        It starts `command` as `run` does, and ends it after `seconds`, imports included. Or it
        watches a job that runs on: the one at `address` or with `pid`, or else the present one.
        """
        deadline = _deadline(seconds)
        if not seconds or sum(map(bool, (command, address, pid))) > 1:
            raise CommandError("give `seconds` above 0, and one of `command`, `address` and `pid`")

        def give_up() -> bool:
            return self.cancelled.is_set() or time.monotonic() > deadline

        if command is not None:
            launch = {**_target(command), "cwd": _folder(cwd), "env": env or {}}
            return profiles.of_program(launch, seconds, give_up)
        if address or pid:
            client = Client.connect(address) if address else connections.connect_to_pid(pid)
        elif (job := self._current()).session.selection or job.session.ended:
            raise CommandError("the present job is not running: resume it, or give a `command`")
        else:
            client = job.connect_again()
        client.deadline = deadline
        return profiles.of_job(client, seconds, give_up)

    def end(self) -> Answer:
        """Ends a job that `run` started, with all its processes, or leaves any other running."""
        job, self._job = self._job, None
        if job is None:
            return Answer("There is no job.")
        job.close(end_job=job.is_ours)
        return Answer("The job has ended." if job.is_ours else "Detached. The job runs on.")

    def _remember(self, places: list[Place] | None, filters: Filters | None, folder: str) -> None:
        for place in places or ():
            place.locate(folder)
        self._places = self._places if places is None else places
        self._filters = self._filters if filters is None else filters

    def _begin(
        self,
        connect: Callable[[], Client],
        request: str,
        attributes: Json,
        folder: str,
        wait_seconds: float,
    ) -> Answer:
        deadline = _deadline(wait_seconds)
        self.end()
        job = self._job = Job(connect(), folder, is_ours=request == "launch")
        job.client.deadline = deadline
        try:
            if not job.session.open(
                request,
                {**attributes, "justMyCode": True},
                give_up=lambda: self.cancelled.is_set() or time.monotonic() > deadline,
            ):
                raise CommandError("the job did not start in time")
            if "recording" not in attributes:
                job.set_breakpoints(self._places)
                job.set_filters(self._filters)
            job.session.finish_configuration()
        except BaseException:
            self.end()
            raise
        return self._wait(job, wait_seconds)

    def _current(self, wait_seconds: float = 0) -> Job:
        if self._job is None:
            raise CommandError("there is no job: call `run`, `attach` or `open_recording` first")
        self._job.client.deadline = _deadline(wait_seconds)
        self._job.catch_up()
        return self._job

    def _wait(self, job: Job, seconds: float) -> Answer:
        job.is_stop_new = False
        job.wait(seconds, self.cancelled)
        # A stop that nobody was told of stays new.
        return Answer("Cancelled.") if self.cancelled.is_set() else reports.state(job)


def _deadline(wait_seconds: float) -> float:
    if not 0 <= wait_seconds <= MOST_WAIT_SECONDS:
        raise CommandError(f"a call can wait from 0 to {MOST_WAIT_SECONDS} seconds")
    return time.monotonic() + wait_seconds + ANSWER_SECONDS


def _folder(cwd: str) -> str:
    if not os.path.isdir(folder := os.path.abspath(os.path.expanduser(cwd))):
        raise CommandError(f"there is no folder {folder}")
    return folder


def _target(command: list[str]) -> Json:
    if not command:
        raise CommandError('`command` is empty. Give a script, as in ["train.py"]')
    if command[0].endswith(".py"):
        return {"program": command[0], "args": command[1:]}
    return {"command": command}
