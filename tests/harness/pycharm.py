"""A stand-in for PyCharm's Python Debug Server, with one method for each thing a user does."""

import itertools
import socket
from collections import deque

from harness import pycharm_wire as wire
from harness.client import PATIENCE

RUN, STARTED, ENDED, SUSPEND, RESUME, OUTPUT, VERSION = 101, 103, 104, 105, 106, 116, 501
STEP_INTO, STEP_OVER, STEP_OUT, STEP_INTO_MY_CODE = 107, 108, 109, 144
BREAKPOINT, EXCEPTION, RAISED, JUMP = 111, 122, 137, 127
NORMAL, SPECIAL, RETURNED = range(3)


class RefusedError(Exception):
    """The debuggee answered with an error."""


def _expression(text):
    return str(text).replace("\n", "@_@NEW_LINE_CHAR@_@").replace("\t", "@_@TAB_CHAR@_@")


class PyCharm:
    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE)
        self._socket = self._lines = None
        self.port = self._listener.getsockname()[1]
        self.output = {"stdout": "", "stderr": ""}

    def accept(self):
        """Waits for a debuggee and returns its build number."""
        self._socket, _ = self._listener.accept()
        self._socket.settimeout(PATIENCE)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self._socket.makefile("rb")
        self._sequence = itertools.count(1, 2)
        self._replies = {}
        self._stops = deque()
        self.names = {}  # Of every thread announced, by id.
        self.alive = set()
        self.suspended = {}
        return self.ask(VERSION, "0.1", "UNIX")

    def disconnect(self):
        """The Stop button. The server goes on listening."""
        if self._socket:
            self._lines.close()
            self._socket.close()

    def close(self):
        self.disconnect()
        self._listener.close()

    def write(self, data):
        self._socket.sendall(data)

    def send(self, command, *fields):
        sequence = next(self._sequence)
        payload = "\t".join(str(int(f) if isinstance(f, bool) else f) for f in fields)
        payload = payload.replace("\n", "@LINE@")
        self.write(f"{command}\t{sequence}\t{payload}\n".encode())
        return sequence

    def ask(self, command, *fields):
        sequence = self.send(command, *fields)
        self.wait_until(lambda: sequence in self._replies)
        code, payload = self._replies.pop(sequence)
        if 900 <= code < 1000:
            raise RefusedError(payload)
        return payload

    def wait_until(self, condition):
        while not condition():
            assert self._read(), f"the debuggee hung up; its output: {self.output}"

    def wait_for_hangup(self):
        while self._read():
            pass

    def _read(self):
        try:
            line = self._lines.readline().decode()
        except ConnectionResetError:
            return False
        if line:
            command, sequence, payload = line.split("\t", 2)
            self._receive(int(command), int(sequence), wire.url_decode(payload).strip())
        return bool(line)

    def _receive(self, command, sequence, payload):
        if command == STARTED:
            thread = wire.read_thread(payload)
            self.names[thread.id] = thread.name
            self.alive.add(thread.id)
        elif command == ENDED:
            self.alive.discard(payload)
        elif command == SUSPEND:
            thread = wire.read_thread(payload)
            assert thread.id in self.alive, f"a stop on an unknown thread: {thread}"
            assert thread.id not in self.suspended, f"the IDE would ignore {thread}"
            assert thread.frames, f"the IDE would show nothing for {thread}"
            self.suspended[thread.id] = thread
            self._stops.append(thread)
        elif command == RESUME:
            self.suspended.pop(payload.split("\t")[0], None)
        elif command == OUTPUT:
            stream, text = wire.read_output(payload)
            self.output[stream] += text
        else:
            self._replies[sequence] = command, payload

    def set_breakpoint(self, file, line, condition=None, log=None, suspend="THREAD"):
        options = suspend, _expression(condition), _expression(log)
        self.send(BREAKPOINT, "python-line", file, line, None, *options)

    def remove_breakpoint(self, file, line):
        self.send(112, "python-line", file, line)

    def set_exception_breakpoint(self, name, condition=None, on_raise=False, on_termination=False):
        flags = 2 if on_raise else 0, on_termination, False
        self.send(EXCEPTION, f"python-{name}", _expression(condition), None, *flags)

    def remove_exception_breakpoint(self, name):
        self.send(123, f"python-{name}")

    def show_return_values(self, enabled):
        self.send(146, "SHOW_RETURN_VALUES", enabled)

    def run(self):
        self.send(RUN)

    def pause(self):
        for thread in sorted(self.alive):
            self.send(SUSPEND, thread)

    def resume(self):
        for thread in sorted(self.alive):
            self.send(RESUME, thread)

    def sync(self):
        """Returns once the debuggee has read all that was sent, and we all that it said to that."""
        self.ask(VERSION, "0.1", "UNIX")

    def source(self, file):
        return self.ask(124, file)

    def next_stop(self):
        self.wait_until(lambda: self._stops)
        return Stop(self, self._stops.popleft())

    def all_stops(self, count):
        """Waits until that many threads are suspended at once."""
        self.wait_until(lambda: len(self.suspended) >= count)
        self.forget_stops()
        return [Stop(self, thread) for thread in self.suspended.values()]

    def forget_stops(self):
        self._stops.clear()


class Stop:
    """A suspended thread, with one of its frames selected."""

    _temporaries = itertools.count()

    def __init__(self, ide, thread, depth=0):
        self._ide = ide
        self.thread = thread
        self.name = ide.names[thread.id]
        self.frame = thread.frames[depth]
        self._scope = thread.id, self.frame.id, "FRAME"

    def up(self, depth):
        return Stop(self._ide, self.thread, depth)

    def step(self, how):
        self._ide.send(how, self.thread.id)
        return self._ide.next_stop()

    def run_to(self, file, line):
        self._ide.set_breakpoint(file, line, suspend="NONE")
        stop = self.step(RESUME)
        self._ide.remove_breakpoint(file, line)
        return stop

    def jump(self, line):
        return self._ide.ask(JUMP, self.thread.id, line, self.frame.name)

    def _variables(self, command, *fields):
        found = wire.read_variables(self._ide.ask(command, *self._scope, *fields))
        return [v for v in found if not v.name.startswith("__py_debug_temp_var_")]

    def variables(self, group=NORMAL):
        return self._variables(114, group)

    def children(self, *path, offset=0):
        return self._variables(110, NORMAL, *([offset] if offset else []), *path)

    def _value(self, command, *fields):
        return wire.read_variables(self._ide.ask(command, *self._scope, *fields))[0]

    def evaluate(self, code, trim=True, keep_as=""):
        return self._value(113, code, trim, keep_as)

    def keep(self, code):
        """Evaluates as for a watch, and returns the name under which the result is expanded."""
        name = f"__py_debug_temp_var_{next(self._temporaries)}"
        self.evaluate(code, keep_as=name)
        return name

    def execute(self, code):
        return self._value(115, code, True, "")

    def assign(self, target, expression):
        return self._value(117, target, expression)

    def console(self, code):
        """Returns whether the console asks for more lines, and whether the code failed."""
        more, *others = self._variables(121, code)
        failed = any(v.name == "exception_occurred" and v.value == "True" for v in others)
        return more.value == "True", failed

    def completions(self, prefix):
        return wire.read_completions(self._ide.ask(120, *self._scope, prefix))

    def array(self, expression, start=(0, 0), size=(-1, -1), format="%"):
        fields = *start, *size, format, *self._scope, NORMAL, expression
        return wire.read_array(self._ide.ask(143, *fields))
