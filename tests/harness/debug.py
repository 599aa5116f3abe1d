"""Starts adapters and programs for one test, and sees to it that none of them is left behind."""

import contextlib
import os
import re
import select
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

from harness.client import PATIENCE
from harness.job import Job
from harness.places import BUILD, PACKAGE, PROGRAMS, interpreter


class Gate:
    """Where a program's `wait_at_gate()` blocks."""

    def __init__(self, name):
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind("\0" + name)
        self._listener.listen(256)
        self._listener.settimeout(PATIENCE)
        self._waiting = []

    def await_arrival(self, count=1):
        while len(self._waiting) < count:
            self._waiting.append(self._listener.accept()[0])

    def open(self, count=1):
        self.await_arrival(count)
        while self._waiting:
            self._waiting.pop().close()

    def close(self):
        self.open(0)
        self._listener.close()


class Process(subprocess.Popen):
    """A command whose output is text in pipes."""

    program = None
    port = None

    def read_until(self, pattern, stream=None):
        """Reads lines, by default of stdout, up to the first that matches."""
        lines = []
        for line in stream or self.stdout:
            if found := re.search(pattern, line):
                return found
            lines.append(line)
        raise AssertionError(f"no {pattern!r} in {lines}\n{self.stderr.read()}")

    def finish(self):
        """Returns the exit status, and keeps the rest of the output as `out` and `err`."""
        self.out, self.err = self.stdout.read(), self.stderr.read()
        return self.wait(PATIENCE)


class Debug:
    def __init__(self, version, folder):
        self.version = version
        self.python = interpreter(version)
        self.folder = folder
        #: The `dapdbg` command.
        self.command = [str(PACKAGE / "bin" / "dapdbg-adapter")]
        self._tag = f"dapdbg-test-{uuid.uuid4()}"
        self.gate = Gate(self._tag)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
        }
        self.environment = {
            **inherited,
            "DAPDBG_PYTHON": self.python,
            "TEST_GATE": self._tag,
            "TEST_NATIVE_LIBRARY": str(BUILD / "tests" / "libnative.so"),
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "TF_ENABLE_ONEDNN_OPTS": "0",
        }
        if "TEST_PRELOAD" in os.environ:  # From scripts/sanitize.
            self.environment["LD_PRELOAD"] = os.environ["TEST_PRELOAD"]
        #: For `env=`, where a program or `python -m` must be able to import dapdbg.
        self.installed = {"PYTHONPATH": str(PACKAGE.parent)}
        self._processes = []
        self._clients = []

    def write(self, name, text):
        """Writes a program of the test's own, and returns its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, *command, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.folder, "text": True, "start_new_session": True, **pipes, **options}
        process = Process(
            list(map(str, command)), env={**self.environment, **(env or {})}, **options
        )
        self._processes.append(process)
        return process

    def plain(self, program, *arguments, **options):
        """Runs a program with no debugger."""
        process = self.start(self.python, PROGRAMS / program, *arguments, **options)
        process.program = program
        return process

    def adapter(self, *flags, **capabilities):
        """`dapdbg --stdio`, initialized."""
        process = self.start(*self.command, "--stdio", *flags, text=False, stderr=None)
        job = self._track(Job(process.stdout, process.stdin, lambda: _close(process.stdin)))
        job.process = process
        job.initialize(**capabilities)
        return job

    def launch(self, program=None, break_at=(), filters=None, **attributes):
        job = self.adapter()
        job.program = program
        if program is not None:
            attributes["program"] = str(PROGRAMS / program)
        job.request("launch", **attributes)
        return job.configure(break_at, filters)

    def listen(self, program=None, *arguments, wait=True, flags=(), **options):
        """`dapdbg --listen 0`, with a program or as a server."""
        words = [] if program is None else [PROGRAMS / program, *arguments]
        waits = ["--wait-for-client"] if wait and words else []
        process = self.start(*self.command, "--listen", "0", *waits, *flags, *words, **options)
        process.program = program
        process.port = int(process.read_until(r"listening on [\d.]+:(\d+)", process.stderr)[1])
        return process

    def connect(self, port):
        """A client that has said nothing yet."""
        return self.adopt(socket.create_connection(("127.0.0.1", port)))

    def adopt(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def close():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

        return self._track(Job(connection.makefile("rb"), connection.makefile("wb", 0), close))

    def attach(self, process, break_at=(), filters=None, **attributes):
        job = self.connect(process.port)
        job.program = process.program
        job.initialize()
        job.request("attach", connect={"host": "127.0.0.1", "port": process.port}, **attributes)
        return job.configure(break_at, filters)

    def run_in_terminal(self, job, **options):
        """Does an editor's part when the adapter asks for a terminal. Returns the process."""
        request = job.next_message("runInTerminal")
        wanted = request["arguments"]
        changes = {name: value for name, value in wanted["env"].items() if value is not None}
        process = self.start(*wanted["args"], env=changes, cwd=wanted["cwd"], **options)
        process.kind = wanted["kind"]
        job.respond(request, {"processId": process.pid})
        return process

    def program_pids(self):
        return {process.pid for process in self._processes if process.program}

    def living_processes(self):
        """The pids of all that this test started, however indirectly, and that still runs."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if self._tag.encode() in path.read_bytes():
                    found.append(int(path.parent.name))
        return found

    def _track(self, client):
        self._clients.append(client)
        return client

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        try:
            for client in self._clients:
                client.close()
        finally:
            self.gate.close()
            for process in self._processes:
                with contextlib.suppress(ProcessLookupError):
                    if process.poll() is None:
                        os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                for pipe in (process.stdin, process.stdout, process.stderr):
                    _close(pipe)
            left = _outlasting(self.living_processes(), seconds=20)
        assert not left, f"left behind: {left}"


def _close(pipe):
    with contextlib.suppress(OSError):
        if pipe is not None:
            pipe.close()


def _outlasting(pids, seconds):
    """Kills the processes that do not end by themselves, and returns their command lines."""
    deadline = time.monotonic() + seconds
    left = []
    for pid in pids:
        with contextlib.suppress(OSError), open(os.pidfd_open(pid)) as handle:
            if not select.select([handle], [], [], max(deadline - time.monotonic(), 0))[0]:
                left.append(Path(f"/proc/{pid}/cmdline").read_text().split("\0"))
                signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
    return left
