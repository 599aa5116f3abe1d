"""A seeded random client drives a recorded job of 8 processes with 8 threads each.

`make soak` sets DAPDBG_SOAK_OPERATIONS to 100,000. DAPDBG_SOAK_SEED picks another run.
"""

import contextlib
import os
import random
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import PROGRAMS, RequestError, recorded
from harness.places import marks_in

PROGRAM = "soak_job.py"
OPERATIONS = int(os.environ.get("DAPDBG_SOAK_OPERATIONS", "600"))
SEED = int(os.environ.get("DAPDBG_SOAK_SEED", "1"))
PYTHONS = ["3.11", "3.12"]

#: The client does not wait for the job, so what it names may have moved on or died.
OVERTAKEN = re.compile(
    r"is not stopped|has ended|may have ended|ids last only|cancelled|is running|has moved on"
)


class RandomClient:
    WEIGHTS = (
        ("resume", 300),
        ("step", 300),
        ("evaluate", 250),
        ("set_breakpoints", 80),
        ("remove_breakpoints", 20),
        ("pause", 20),
        ("list_threads", 10),
        ("kill_worker", 4),
        ("attach_again", 4),
    )

    def __init__(self, debug, process):
        self.debug = debug
        self.process = process
        self.chance = random.Random(SEED)
        self.done = Counter()
        self.killed = set()
        self._attach()

    def act(self):
        (name,) = self.chance.choices(*zip(*self.WEIGHTS, strict=True))
        try:
            getattr(self, name)()
            self.done[name] += 1
        except RequestError as error:
            assert OVERTAKEN.search(str(error)), f"{name}: {error}"
            self.done["overtaken"] += 1
            self._leave_stop()

    def resume(self):
        self._stop().resume()
        self.stop = None

    def step(self):
        command = self.chance.choice(["next", "stepIn", "stepOut"])
        stop = self._stop()
        # These steps wait for parked threads, and take seconds to give way. A few are enough.
        waits = stop.reason == "pause" or (
            stop.function == "part" and (command == "stepOut" or stop.mark == "return")
        )
        if waits and self.chance.random() > 0.01:
            command = "continue"
        self.job.request(command, threadId=stop.thread)
        self.stop = None

    def evaluate(self):
        number = self.chance.randrange(1000)
        if (stop := self._stop()).frames and "source" in stop.frames[0]:
            assert stop.evaluate(f"{number} * 2") == str(number * 2)
            stop.variables()

    def set_breakpoints(self):
        """There is always one that stops, so that the next stop is due."""
        first, *others = self.chance.sample(list(marks_in(PROGRAMS / PROGRAM)), 3)
        kinds = [{"condition": "value % 2"}, {"hitCondition": "%3"}, {"logMessage": "{value}"}]
        self.job.break_at(first, *({"at": line, **self.chance.choice(kinds)} for line in others))
        self.has_breakpoints = True

    def remove_breakpoints(self):
        self.job.break_at()
        self.has_breakpoints = False

    def pause(self):
        self.job.request("pause", threadId=self.chance.choice(list(self.job.threads())))

    def list_threads(self):
        assert self.job.threads()

    def kill_worker(self):
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text()
        pid = int(self.chance.choice(children.split()))
        with contextlib.suppress(OSError):
            command = Path(f"/proc/{pid}/cmdline").read_text()
            if command and "resource_tracker" not in command:
                os.kill(pid, signal.SIGKILL)
                self.killed.add(pid)

    def attach_again(self):
        self.job.request("disconnect")
        self.job.close()
        self.job.messages.clear()
        self._attach()

    def _attach(self):
        self.job = self.debug.attach(self.process)
        self.stop = None
        self.has_breakpoints = False

    def _stop(self):
        if self.stop is None:
            if not self.has_breakpoints:
                self.set_breakpoints()
            self.stop = self.job.next_stop()
        return self.stop

    def _leave_stop(self):
        stop, self.stop = self.stop, None
        if stop is not None:
            with contextlib.suppress(RequestError):
                stop.resume()


@pytest.mark.timeout(300 + OPERATIONS)
@pytest.mark.parametrize("python", PYTHONS)
def test_a_random_client_leaves_the_checksum_right(debug):
    process = debug.listen(PROGRAM, flags=["--record", recorded.FOLDER])
    client = RandomClient(debug, process)
    client.job.break_at("start")
    client.stop = client.job.next_stop()  # The job has workers from here on.
    while client.done.total() - client.done["overtaken"] < OPERATIONS // len(PYTHONS):
        client.act()
    print(dict(client.done))
    debug.write("enough", "")
    client.job.request("disconnect")

    assert (process.finish(), recorded.own_lines(process.err)) == (0, [])
    assert len(recorded.files(debug)) == bool(client.killed)
    if client.killed:
        night = recorded.Recorded(debug)
        assert night.cause["survived"]
        assert 0 < night.whole["survived_count"] <= len(client.killed)
    plain = debug.plain(PROGRAM, process.out.split()[0])
    assert (plain.finish(), plain.out) == (0, process.out)
