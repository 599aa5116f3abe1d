"""Helix on a pseudo-terminal, with an emulated screen to read."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

import pyte
from harness.client import PATIENCE

ROWS, COLUMNS = 40, 160


class Helix:
    def __init__(self, command, cwd, environment):
        self._terminal, other_end = os.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        # Helix asks what the terminal can do, and waits for the answer.
        self._screen.write_process_input = self.type
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            cwd=cwd,
            env={**environment, "TERM": "xterm-256color"},
        )
        os.close(other_end)

    def close(self):
        os.close(self._terminal)
        self._process.kill()
        self._process.wait()

    def type(self, keys: str):
        os.write(self._terminal, keys.encode())

    def expect(self, pattern: str) -> re.Match:
        """Waits until the screen shows a match."""
        deadline = time.monotonic() + PATIENCE
        while True:
            text = "\n".join(self._screen.display)
            if match := re.search(pattern, text):
                return match
            ready, _, _ = select.select(
                [self._terminal], [], [], max(0, deadline - time.monotonic())
            )
            assert ready, f"Helix never showed {pattern!r}:\n{text}"
            self._stream.feed(os.read(self._terminal, 65536))
