"""A debug session, in the words of someone who is debugging."""

from functools import cached_property

from harness.client import Client
from harness.places import PROGRAMS, line_of, marks_in


class Job(Client):
    #: The program whose marks `break_at` means by default.
    program = None

    def initialize(self, **capabilities):
        self.capabilities = self.request("initialize", adapterID="dapdbg", **capabilities)

    def configure(self, break_at=(), filters=None):
        """Sets the first breakpoints, and lets the program run. By default, the default filters."""
        self.next_event("initialized")
        if break_at:
            self.breakpoints = self.break_at(
                *(break_at if isinstance(break_at, list) else [break_at])
            )
        if filters is None:
            offered = self.capabilities["exceptionBreakpointFilters"]
            filters = [each["filter"] for each in offered if each["default"]]
        conditions = filters if isinstance(filters, dict) else {}
        self.request(
            "setExceptionBreakpoints",
            filters=[name for name in filters if name not in conditions],
            filterOptions=[
                {"filterId": name, "condition": text} for name, text in conditions.items()
            ],
        )
        self.request("configurationDone")
        return self

    def break_at(self, *places, file=None):
        """Each place is a mark, a line, or a dict with one as "at" and other DAP fields."""
        path = PROGRAMS / (file or self.program)
        wanted = [dict(place) if isinstance(place, dict) else {"at": place} for place in places]
        for each in wanted:
            each["line"] = line_of(path, each.pop("at"))
        return self.request("setBreakpoints", source={"path": str(path)}, breakpoints=wanted)[
            "breakpoints"
        ]

    def next_stop(self):
        stop = self._next_stop_or_end()
        assert stop, f"the job ended without stopping:\n{self.output()[-3000:]}"
        return stop

    def stops(self):
        """Yields each stop until the job ends, and continues from it afterwards."""
        while stop := self._next_stop_or_end():
            yield stop
            stop.resume()

    def finish(self):
        """Waits for the job to end with no further stop, and returns its exit status."""
        stop = self._next_stop_or_end()
        assert not stop, f"an unexpected stop: {stop.event} at {stop.frames[:1]}"
        (exited,) = self.events("exited") or [{"exitCode": None}]
        return exited["exitCode"]

    def wait_for_output(self, text):
        self.wait(lambda: text in self.output(), f"output {text!r}")

    def threads(self):
        return {each["id"]: each["name"] for each in self.request("threads")["threads"]}

    def variables(self, reference, **paging):
        """By name. `reference` is a number, or anything that has a `variablesReference`."""
        if isinstance(reference, dict):
            reference = reference["variablesReference"]
        found = self.request("variables", variablesReference=reference, **paging)["variables"]
        return {each["name"]: each for each in found}

    @property
    def stdout(self):
        return self.output("stdout")

    @property
    def stderr(self):
        return self.output("stderr")

    @property
    def console(self):
        return self.output("console", "important")

    _has_ended = False

    def _next_stop_or_end(self):
        if not self._has_ended:
            event = self.next_message("stopped", "terminated")
            if event["event"] == "stopped":
                return Stop(self, event["body"])
            self._has_ended = True
        return None


class Stop:
    def __init__(self, job, event):
        self.job = job
        self.event = event
        self.reason = event["reason"]
        self.thread = event["threadId"]

    @cached_property
    def frames(self):
        return self.job.request("stackTrace", threadId=self.thread)["stackFrames"]

    @property
    def function(self):
        return self.frames[0]["name"]

    @property
    def path(self):
        return self.frames[0]["source"].get("path")

    @property
    def line(self):
        return self.frames[0]["line"]

    @property
    def mark(self):
        """The mark on the top frame's line, or else the line's number."""
        return marks_in(self.path).get(self.line, self.line)

    @property
    def thread_name(self):
        return self.job.threads()[self.thread]

    def scope(self, name="Locals", depth=0):
        scopes = self.job.request("scopes", frameId=self.frames[depth]["id"])["scopes"]
        return {each["name"]: each for each in scopes}[name]

    def variables(self, scope="Locals", depth=0):
        return self.job.variables(self.scope(scope, depth))

    @property
    def locals(self):
        return {name: each["value"] for name, each in self.variables().items()}

    def evaluate(self, expression, context="repl", depth=0):
        return self.inspect(expression, context, depth)["result"]

    def inspect(self, expression, context="watch", depth=0, **more):
        """The whole response to `evaluate`."""
        frame = self.frames[depth]["id"]
        return self.job.request(
            "evaluate", expression=expression, frameId=frame, context=context, **more
        )

    def resume(self):
        return self.job.request("continue", threadId=self.thread)

    def step(self, command="next", **more):
        self.job.request(command, threadId=self.thread, **more)
        return self.job.next_stop()
