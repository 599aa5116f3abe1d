"""One debugging session in PyCharm, written down as what the IDE reads at each point.

Left out is what differs between two runs of one debugger (ids and addresses), the order of names
that the IDE sorts itself, and four texts that each debugger words in its own way: the build number,
an array's one-line summary, the console's banner and traceback, and the lead-in to a refused jump.
"""

import re
from dataclasses import replace

from harness import PROGRAMS, line_of
from harness.pycharm import (
    BREAKPOINT,
    EXCEPTION,
    RAISED,
    RETURNED,
    SPECIAL,
    STEP_INTO,
    STEP_INTO_MY_CODE,
    STEP_OUT,
    STEP_OVER,
)

TOUR = PROGRAMS / "pycharm_tour.py"


def position(stop):
    frames = [(frame.name, frame.file, frame.line) for frame in stop.thread.frames]
    is_hit = stop.thread.reason in (BREAKPOINT, EXCEPTION, RAISED)
    return stop.name, stop.thread.reason, stop.thread.message if is_hit else None, frames


def shown(variable):
    value = re.sub(r" at 0x[0-9a-f]+", "", variable.value)
    return replace(variable, name=variable.label, value=value)


def listing(variables):
    return [shown(variable) for variable in variables]


def by_name(variables):
    return sorted(set(listing(variables)), key=lambda variable: variable.name)


def result(variable):
    """The IDE names the result of an evaluation itself."""
    return shown(replace(variable, name=""))


def named(variables, label):
    return next(variable for variable in variables if variable.label == label)


class Scenario:
    def __init__(self, ide):
        self.ide = ide
        self.seen = {}

    def play(self):
        ide = self.ide
        ide.accept()
        for mark in ("values", "arrays", "walk"):
            self.break_at(mark)
        self.break_at("conditional", condition="(index\n\t== 1)")
        self.break_at("logged", condition="index % 2", log="f'{square}+ <100%>'", suspend="NONE")
        self.break_at("work", suspend="ALL")
        ide.show_return_values(True)
        ide.run()

        stop = self.stop("breakpoint")
        self.variables(stop)
        self.evaluation(stop)
        self.console(stop)
        ide.resume()
        self.arrays(self.stop("second breakpoint"))
        ide.resume()
        self.steps(self.stop("before the steps"))
        for label in ("true condition", "first log", "second log"):
            ide.resume()
            self.stop(label)
        ide.resume()
        self.threads()
        self.exceptions()
        ide.wait_for_hangup()
        return self.seen

    def break_at(self, mark, **options):
        self.ide.set_breakpoint(TOUR, line_of(TOUR, mark), **options)

    def stop(self, label, stop=None):
        stop = stop or self.ide.next_stop()
        self.seen[label] = position(stop)
        return stop

    def variables(self, stop):
        seen = self.seen
        seen["locals"] = by_name(stop.variables())
        seen["special locals"] = by_name(stop.variables(SPECIAL))
        seen["caller's locals"] = by_name(stop.up(1).variables())
        seen["tuple"] = listing(stop.children("pair"))
        seen["first page"] = listing(stop.children("many"))
        seen["second page"] = listing(stop.children("many", offset=100))
        seen["set"] = [result(element) for element in stop.children("unique")]
        entries = stop.children("record")
        seen["dict"] = listing(entries)
        seen["under an odd key"] = listing(stop.children("record", named(entries, "'f(x)'").name))
        sample = "record", named(entries, "'sample'").name
        seen["object"] = by_name(stop.children(*sample))
        seen["in an attribute"] = listing(stop.children(*sample, "_weights"))

    def evaluation(self, stop):
        seen = self.seen
        for code in ("count + 1", "[n * count for n in pair]", "1 / 0", "missing"):
            seen[f"evaluate {code}"] = result(stop.evaluate(code))
        seen["whole value"] = result(stop.evaluate("'ab' * 2000", trim=False))
        watch = stop.keep("[count, {'k': ratio}]")
        seen["watch"] = listing(stop.children(watch))
        seen["in a watch"] = listing(stop.children(watch, "1"))
        seen["part of a watch"] = result(stop.evaluate(f"{watch}[1]['k']"))
        seen["forget a watch"] = result(stop.execute(f"try:\n    del {watch}\nexcept:\n    pass"))
        seen["assign"] = result(stop.assign("count", "count * 10"))
        seen["assign an item"] = result(stop.assign("record['id']", "'eight'"))
        seen["execute"] = result(stop.execute("if flag:\n    count += 1"))
        seen["changed locals"] = by_name(stop.variables())

    def console(self, stop):
        seen = self.seen
        for code in ("ratio * 2", "print('π', count)", "for n in pair:", "count += 1", "1 / 0"):
            seen[f"console {code}"] = stop.console(code)
        for prefix in ("rat", "Samp", "doub", "sample.rel", "sample.l", "no."):
            seen[f"complete {prefix}"] = sorted(stop.completions(prefix))
        output = self.ide.output
        self.ide.wait_until(lambda: output["stderr"].endswith("by zero\n"))
        seen["console's output"] = output["stdout"].removeprefix("PyDev console: starting.\n\n")
        seen["console's error"] = output["stderr"].splitlines()[-1]
        seen["source"] = self.ide.source(TOUR)

    def arrays(self, stop):
        seen = self.seen
        seen["array variables"] = [replace(v, value="") for v in by_name(stop.variables())]
        seen["array heading"] = stop.array("grid", size=(0, 0))
        for name in ("grid", "vector", "cube", "table", "table['n']"):
            seen[f"view {name}"] = stop.array(name)
        seen["array window"] = stop.array("grid", start=(1, 2), size=(2, 2), format="%.2f")
        seen["table window"] = stop.array("table", start=(1, 1), size=(1, 2), format="%.2f")

    def steps(self, stop):
        stop = self.stop("step over", stop.step(STEP_OVER))
        stop = self.stop("step into", stop.step(STEP_INTO))
        stop = self.stop("step out", stop.step(STEP_OUT))
        self.seen["returned"] = listing(stop.variables(RETURNED))
        stop = self.stop("finish the line", stop.step(STEP_OVER))
        stop = self.stop("step into my code", stop.step(STEP_INTO_MY_CODE))
        stop = self.stop("run to cursor", stop.run_to(TOUR, line_of(TOUR, "cursor")))
        self.seen["refused jump"] = re.sub(r"\t.*: ", "\t", stop.jump(1))
        self.seen["jump"] = stop.jump(line_of(TOUR, "landing"))
        self.stop("after the jump")

    def threads(self):
        ide = self.ide
        other, hit = sorted(ide.all_stops(2), key=lambda stop: stop.thread.reason)
        self.stop("breakpoint in a thread", hit)
        self.stop("suspended with it", other)
        ide.resume()
        ide.wait_until(lambda: hit.thread.id not in ide.alive and not ide.suspended)
        ide.forget_stops()
        ide.pause()
        self.stop("paused").assign("state['spin']", "False")
        self.seen["threads"] = sorted(ide.names.values())

    def exceptions(self):
        ide = self.ide
        ide.set_exception_breakpoint("builtins.LookupError", "record == 'wanted'", on_raise=True)
        ide.set_exception_breakpoint("BaseException", on_termination=True)
        for label in ("on raise", "on termination"):
            ide.resume()
            stop = self.stop(label)
            self.seen[f"locals {label}"] = [v.name for v in by_name(stop.variables())]
            self.seen[f"exception {label}"] = listing(stop.children("__exception__"))
        ide.resume()
