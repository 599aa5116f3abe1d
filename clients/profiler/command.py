"""`dapdbg profile`."""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import os
import re
import shutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from dapdbg.client import connections
from dapdbg.client.dap import Client, Json
from dapdbg.client.exits import reporting_errors
from dapdbg.client.program import Program, ToldToEnd
from dapdbg.client.screen import Screen

from . import collect, model, page, text, trace

#: For a program that has been asked to end, and for its workers once it has.
_GRACE_SECONDS = 5.0


def _write_json(report: model.Report, path: Path) -> None:
    path.write_text(json.dumps(report.to_json(), indent=1) + "\n", "ascii")


#: By flag: what writes the file, and its help.
OUTPUTS: dict[str, tuple[Callable[[model.Report, Path], None], str]] = {
    "json": (_write_json, "write the whole report, for scripts"),
    "trace": (trace.write, "write a timeline that Perfetto opens"),
    "html": (page.write, "write a page with the report, a timeline and a flame graph"),
}


@reporting_errors
def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    if options.pid is None and options.address is None:
        return _profile_program(options)
    return _profile_running_job(options)


def _profile_running_job(options: argparse.Namespace) -> int:
    profile = collect.Profile(_connect(options))
    profile.start()
    with contextlib.suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        Screen(sys.stderr).line("dapdbg: profiling. Ctrl-C gives the report, and the job runs on.")
        profile.wait(options.seconds, options.batches)
    report = profile.stop()
    is_saved = save(report, options)
    _show(report)
    return 0 if is_saved else 1


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "dapdbg profile",
        usage="%(prog)s [OPTIONS] (PROGRAM [ARG…] | -m MODULE [ARG…] | -- COMMAND [ARG…] | "
        "[HOST:]PORT | --pid N)",
        description="Says why a loader is slow. A program that it starts is ended at a limit; a "
        "job that was running runs on.",
        allow_abbrev=False,
    )
    parser.add_argument("--pid", type=_positive(int), metavar="N", help="a running job's process")
    parser.add_argument("--seconds", type=_positive(float), metavar="N", help="stop after so long")
    parser.add_argument(
        "--batches", type=_positive(int), metavar="N", help="stop once a loader has given so many"
    )
    add_outputs(parser)
    parser.add_argument("--python", metavar="PATH", help="the interpreter for a Python program")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)

    words, options.address = options.words, None
    if options.module is not None:
        words = [*options.module, *words]
    elif words and re.fullmatch(r"(.*:)?\d+", words[0]) and not os.path.exists(words[0]):
        options.address = words[0]
        words = parser.parse_args(words[1:], options).words
    elif words[:1] == ["--"]:
        words = words[1:]
    if [bool(words), options.address is not None, options.pid is not None].count(True) != 1:
        parser.error("give one thing to profile: a program, a command, a port or --pid")
    options.words = words
    return options


def add_outputs(parser: argparse.ArgumentParser) -> None:
    """The flags that `save` reads."""
    for flag, (_, purpose) in OUTPUTS.items():
        parser.add_argument(f"--{flag}", type=_writable, metavar="FILE", help=purpose)


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def convert(word: str) -> float:
        try:
            if 0 < (number := kind(word)) < math.inf:
                return number
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise argparse.ArgumentTypeError(f"expected a {whole}number above 0, not {word!r}")

    return convert


def _writable(path: str) -> str:
    """Checked now, since the file is written only after the job has run."""
    folder = os.path.dirname(os.path.abspath(path))
    if os.path.isdir(path):
        raise argparse.ArgumentTypeError(f"{path!r} is a folder")
    if not os.path.isdir(folder):
        raise argparse.ArgumentTypeError(f"there is no folder {folder!r}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise argparse.ArgumentTypeError(f"{path!r} may not be written")
    if path.endswith(".py"):
        raise argparse.ArgumentTypeError(f"expected a file to write, not the program {path!r}")
    return path


def _connect(options: argparse.Namespace) -> Client:
    try:
        if options.pid is None:
            client = Client.connect(options.address)
        else:
            client = connections.connect_to_pid(options.pid)
    except connections.NotStartedByUs:
        client = connections.start_adapter()
        collect.open_job(client, "attach", {"processId": options.pid})
        client.request("configurationDone")
    else:
        client.initialize()
    return client


def _configuration(options: argparse.Namespace) -> Json:
    target = options.words[0]
    configuration: Json = {"cwd": ".", "console": "integratedTerminal"}
    if options.python:
        configuration["python"] = options.python
    if options.module is not None:
        return {**configuration, "module": target}
    is_script = os.path.isfile(target) and not os.access(target, os.X_OK)
    if target.endswith((".py", ".pyc", ".pyz")) or os.path.isdir(target) or options.python:
        return {**configuration, "program": target}
    kind = "program" if is_script and not target.endswith(".sh") else "command"
    return {**configuration, kind: target}


def _profile_program(options: argparse.Namespace) -> int:
    program = Program(options.words[1:], shares_input=True)
    client = connections.start_adapter({"runInTerminal": program.start})
    try:
        if not collect.open_job(client, "launch", _configuration(options), program.has_ended):
            return program.wait()
        profile = collect.Profile(client)
        profile.start()
        client.request("configurationDone")
    except BaseException:
        program.kill()
        raise

    has_reached_limit = was_interrupted = False
    try:
        has_reached_limit = profile.wait(options.seconds, options.batches, program.has_ended)
        if not has_reached_limit:
            profile.wait(_GRACE_SECONDS)
    except KeyboardInterrupt:
        was_interrupted = True
    except ToldToEnd:
        pass
    program.pass_on_signals()
    report = profile.stop()

    if has_reached_limit:
        client.send("terminate")
    elif was_interrupted:
        program.send(signal.SIGINT)
    elif program.has_ended():
        report.exit_status = program.wait()
        if report.exit_status:
            report.notes.append(f"The program ended with status {report.exit_status}.")
    is_saved = save(report, options)
    # The report is to be the last thing on the screen.
    deadline = time.monotonic() + _GRACE_SECONDS
    while not program.has_ended() and time.monotonic() < deadline:
        time.sleep(0.02)
    _show(report)
    status = program.wait()
    client.send("disconnect", terminateDebuggee=has_reached_limit)
    return (0 if has_reached_limit else status) or (0 if is_saved else 1)


def save(report: model.Report, options: argparse.Namespace) -> bool:
    is_saved = True
    for flag, (write, _) in OUTPUTS.items():
        if (path := getattr(options, flag)) is not None:
            try:
                write(report, Path(path))
            except OSError as error:
                Screen(sys.stderr).line(f"dapdbg: cannot write {path}: {error.strerror}")
                is_saved = False
    return is_saved


def _show(report: model.Report) -> None:
    screen = Screen(sys.stdout)
    for row in text.lines(report, shutil.get_terminal_size((100, 40)).columns):
        screen.line(*row)
