"""What an agent is told of a job: enough that one answer usually shows the cause."""

from __future__ import annotations

import io
import re
from itertools import groupby

from dapdbg.client import stacks
from dapdbg.client.breakpoints import Breakpoint
from dapdbg.client.dap import DapError, Json
from dapdbg.client.screen import Screen, one_line
from dapdbg.client.session import Frame, Selection
from dapdbg.client.sources import source_of

from .answer import Answer
from .job import Job

_LINES_AROUND = 3
_MOST_MEMBERS = 40
_LIBRARY = re.compile(r"(?=<frozen )|.*/(site|dist)-packages/|.*/lib(64)?/python\d[^/]*/")


def state(job: Job) -> Answer:
    answer = Answer()
    job.is_stop_new = False
    try:
        if job.session.ended:
            answer.say(_ending(job))
        elif job.session.selection is not None:
            _add_stop(answer, job, job.session.selection)
        else:
            answer.say('Still running. `resume` with "wait" waits longer, and "pause" stops it.')
            answer.quote("Threads now", stack_lines(job, is_brief=True), 2500)
    except DapError as error:  # What there is so far is still worth having.
        answer.quote("The rest could not be read", [str(error)], 400)
    return add_output(answer, job)


def add_output(answer: Answer, job: Job) -> Answer:
    output, notices = job.take_output()
    remarks = [_describe_breakpoint(job, each) for each in job.breakpoints if each.remark]
    answer.quote("From the debugger and logpoints", [*notices, *remarks], 1000, keeps_end=True)
    # A progress bar draws each state over the last.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n")]
    budget = 2500 if job.session.ended else 600
    return answer.quote("Output", filter(None, lines), budget, keeps_end=True)


def breakpoints(job: Job) -> Answer:
    rows = [_describe_breakpoint(job, each) for each in job.breakpoints]
    filters = ", ".join(job.catches.conditions) or "none"
    return Answer(f"{len(rows)} set. Filters that are on: {filters}.").quote("Breakpoints", rows)


def value(job: Job, result: Json) -> Answer:
    answer = Answer().quote("Value", [result["result"]], 3000, width=2000)
    if reference := result.get("variablesReference"):
        request = job.client.request("variables", variablesReference=reference, count=_MOST_MEMBERS)
        answer.quote("Its first members", _rows(request["variables"]), 1500)
    return answer


def stack_lines(job: Job, *, is_brief: bool) -> list[str]:
    """A brief stack has its innermost frame and the user's own."""
    processes = job.stacks()
    for thread in (each for process in processes for each in process.get("threads", ())):
        if is_brief:
            innermost, rest = thread["frames"][:1], thread["frames"][1:]
            thread["frames"] = innermost + [it for it in rest if not _LIBRARY.match(it["path"])]
        for frame in thread["frames"]:
            frame["path"] = _place(job, frame["path"])
    text = io.TextIOWrapper(io.BytesIO(), "utf-8")
    stacks.show(Screen(text), processes)
    text.seek(0)
    return list(filter(None, text.read().split("\n")))


def _describe_breakpoint(job: Job, point: Breakpoint) -> str:
    place = point.location.function or f"{_place(job, point.location.path)}:{point.line}"
    return f"{place} ({point.remark})" if point.remark else place


def _ending(job: Job) -> str:
    if job.session.was_cut_off:
        return "The connection to the job has closed."
    status = job.session.exit_code
    return "The job has ended." if status is None else f"The job has ended with status {status}."


def _add_stop(answer: Answer, job: Job, selection: Selection) -> None:
    session = job.session
    answer.say(f"Stopped: thread {selection.thread}.")
    name = one_line(session.threads().get(selection.thread, ""))
    cause = [f"{job.stop.get('reason', 'pause')} in {name}", job.stop.get("text", "")]
    answer.quote("Why", filter(None, cause), 1000, width=500)
    if not selection.frames:
        return
    answer.quote("Source", _source_around(job, selection.frame), 700, width=160)
    answer.quote("Pipeline", _rows(session.scope("Pipeline")), 600, width=160)
    answer.quote(f"Locals of frame {selection.depth}", _rows(session.scope("Locals")), 1400)
    answer.quote("Frames", _frame_lines(job, selection), 600, width=160)


def _source_around(job: Job, frame: Frame) -> list[str]:
    lines = source_of(job.client, frame)
    numbers = range(
        max(frame.line - _LINES_AROUND, 1), min(frame.line + _LINES_AROUND, len(lines)) + 1
    )
    shown = [f"{'->' if it == frame.line else '  '} {it} {lines[it - 1]}" for it in numbers]
    return [_heading(job, frame), *map(str.rstrip, shown)]


def _frame_lines(job: Job, selection: Selection) -> list[str]:
    lines = []
    numbered = enumerate(selection.frames)
    for is_library, run in groupby(numbered, lambda it: it[1].is_library and not it[1].is_label):
        frames = list(run)
        if is_library and len(frames) > 1:
            lines.append(f"{frames[0][0]}-{frames[-1][0]} in libraries")
        else:
            lines += [f"{number} {_heading(job, frame)}" for number, frame in frames]
    return lines


def _heading(job: Job, frame: Frame) -> str:
    place = "" if frame.is_label else f"{_place(job, frame.path)}:{frame.line} in "
    return place + one_line(frame.function)


def _place(job: Job, path: str) -> str:
    """A library's file is named as it is imported, since its folder would fill the line."""
    library = _LIBRARY.match(path)
    return one_line(path.removeprefix(library[0] if library else job.folder + "/"))


def _rows(variables: list[Json]) -> list[str]:
    """Without groups, such as a module's imports, which have no value."""
    return [one_line(f"{row['name']} = {row['value']}") for row in variables if row["value"]]
