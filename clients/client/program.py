"""The debugged program, when it shares this terminal."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from types import FrameType

from dapdbg._base import inheritance

from .dap import DapError, Json

_PASSED_ON = (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM, signal.SIGWINCH)


class ToldToEnd(BaseException):
    """A signal asked the debugger to end. The program has had it too, and decides for both."""


class Program:
    """Runs in a session of its own, with this terminal as its stdin, stdout and stderr.

    So Ctrl-C reaches only the debugger, and not the program and all its workers. And because job
    control covers only a controlling terminal, the program can still read the keyboard. The
    terminal's other signals are passed on.
    """

    def __init__(self, arguments: list[str], *, shares_input: bool = False) -> None:
        #: These go round the adapter, because JSON cannot carry bytes that are not UTF-8.
        self._arguments = arguments
        # Input that is not a terminal otherwise holds the debugger's commands.
        self._shares_input = shares_input or sys.stdin.isatty()
        self._process: subprocess.Popen[bytes] | None = None
        # What is ignored, as under nohup, stays ignored.
        self._passed_on = [each for each in _PASSED_ON if signal.getsignal(each) != signal.SIG_IGN]
        for number in self._passed_on:
            signal.signal(number, self._pass_on)
        signal.signal(signal.SIGTSTP, self._suspend)

    def start(self, request: Json) -> Json:
        """Answers the adapter's runInTerminal request."""
        environment = {**inheritance.environment(), **(request.get("env") or {})}
        try:
            self._process = subprocess.Popen(
                request["args"] + self._arguments,
                env={name: value for name, value in environment.items() if value is not None},
                stdin=None if self._shares_input else subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise DapError(f"cannot start {request['args'][0]}: {error.strerror}") from None
        return {"processId": self._process.pid}

    def has_ended(self) -> bool:
        return self._process is not None and self._process.poll() is not None

    def kill(self) -> None:
        self.send(signal.SIGKILL)

    def wait(self) -> int:
        """Its exit status, as a shell gives it. From now on Ctrl-C is the program's too."""
        if self._process is None:
            return 1
        self.pass_on_signals()
        status = self._process.wait()
        return status if status >= 0 else 128 - status

    def pass_on_signals(self) -> None:
        """From now on none of them interrupts us, Ctrl-C included."""
        for number in (signal.SIGINT, *self._passed_on):
            signal.signal(number, lambda received, _: self.send(received))

    def send(self, number: int) -> None:
        try:
            if self._process is not None and self._process.returncode is None:
                os.killpg(self._process.pid, number)
        except ProcessLookupError:
            pass

    def _pass_on(self, number: int, _: FrameType | None) -> None:
        self.send(number)
        if number != signal.SIGWINCH:
            raise ToldToEnd

    def _suspend(self, _number: int, _frame: FrameType | None) -> None:
        # Not SIGTSTP: the kernel drops that for a process group with no terminal.
        self.send(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        self.send(signal.SIGCONT)
