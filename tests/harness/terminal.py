"""A user at a pseudo-terminal."""

import fcntl
import os
import re
import select
import termios

from harness.client import PATIENCE

PROMPT = "(dapdbg) "


def piped(debug, words, *commands, **options):
    """Runs `dapdbg WORDS` with its commands from a pipe. Returns the status and all the output."""
    process = debug.start(*debug.command, *words, **options)
    output, errors = process.communicate("".join(f"{each}\n" for each in commands))
    return process.returncode, output + errors


def answers(output):
    """What each command printed, in order."""
    return [each.partition("\n")[2].strip() for each in output.split(PROMPT)[1:]]


class Terminal:
    """Runs `dapdbg WORDS` as the foreground job of a new terminal."""

    def __init__(self, debug, *words, env=None):
        self._keyboard, tty = os.openpty()
        self._unread = ""
        #: All that has been on the screen, escape sequences included.
        self.screen = ""
        plain = {"TERM": "xterm", "NO_COLOR": "1", "INPUTRC": "/dev/null"}
        self.process = debug.start(
            *debug.command,
            *words,
            env={**plain, "XDG_STATE_HOME": str(debug.folder), **(env or {})},
            stdin=tty,
            stdout=tty,
            stderr=tty,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        )
        os.close(tty)

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def expect(self, text=PROMPT):
        """Returns what was shown before `text`."""
        while text not in self._unread:
            assert self._read(), f"ended without showing {text!r}:\n{self.screen}"
        before, _, self._unread = self._unread.partition(text)
        return before

    def run(self, command):
        """Returns the command's output."""
        self.type(command + "\n")
        self.expect("\n")
        return self.expect().strip()

    def finish(self):
        """Returns the exit status."""
        while self._read():
            pass
        os.close(self._keyboard)
        return self.process.wait(PATIENCE)

    def _read(self):
        assert select.select([self._keyboard], [], [], PATIENCE)[0], f"stuck at:\n{self.screen}"
        try:
            text = os.read(self._keyboard, 65536).decode(errors="replace")
        except OSError:  # Nothing holds the other end any more.
            return False
        self.screen += text
        self._unread = re.sub(r"\r|\x1b\[\?\d+[hl]", "", self._unread + text)
        return True
