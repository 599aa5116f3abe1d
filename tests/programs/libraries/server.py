"""Imports some libraries once, and then forks a job for each order that it reads.

A job that is debugged says its port. For each job, the server says its status and its output.
"""

import importlib
import json
import os
import signal
import sys
import tempfile
import traceback

import exercises
import observing
import renaming


def catalogue():
    from dapdbg import _integrations

    return [[each.name, each.module] for each in _integrations.CATALOGUE]


def declarations(names):
    from dapdbg import _integrations

    _integrations.install()
    found = {}
    for each in _integrations.CATALOGUE:
        if each.name in names:
            assert each.status == "active", f"{each.name} is {each.status}: {each.reason}"
            things = set()
            for need in each.needs:
                inside = {"variable": need.parameters + need.variables, "field": need.fields}
                is_optional = (need.module, need.path) in each.options
                things.add((need.module, need.path, "attribute", "", is_optional))
                for kind, used in inside.items():
                    things |= {(need.module, need.path, kind, name, False) for name in used}
            patched = [patch.__wrapped__ for patch in each.patches]
            paths = [[n.module, n.path] for n in each.needs if any(n.find() is f for f in patched)]
            found[each.name] = {"things": sorted(things), "patched": paths}
    return found


def listen():
    import dapdbg

    return dapdbg.listen(0)[1]


def let_client_in(port):
    say({"port": port})
    sys.modules["dapdbg"].wait_for_client()


def broken(name, thing, is_debugged):
    renaming.rename(*thing)
    port = is_debugged and listen()
    exercises.run(name)
    if is_debugged:
        let_client_in(port)
    exercises.run(name)
    return "the end"  # @end


def observed(patched, mode):
    def find(module, path):
        found = sys.modules[module]
        for step in path.split("."):
            owner, found = found, getattr(found, step)
        return vars(owner).get(step, found), getattr(found, "__func__", found)

    before = {tuple(place): find(*place) for places in patched.values() for place in places}
    port = mode != "plain" and listen()
    if mode == "attached":
        let_client_in(port)
    seen = {}
    for name in patched:
        for number, each in enumerate(made := exercises.run(name)):
            seen[f"{name} {number}"] = observing.observe(each, observing.OF_OBJECTS)
        seen[f"{name} marks"] = made and observing.marks()
    for place, (member, function) in before.items():
        seen[":".join(place)] = observing.observe(function, observing.OF_FUNCTIONS)
        seen[":".join(place)]["is in place"] = find(*place)[0] is member
        seen[place[0]] = observing.members_of(place[0])
    return seen


def say(message):
    os.write(CONTROL, json.dumps(message).encode() + b"\n")


def run_job(order):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        if (job := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                signal.alarm(100)
                os.dup2(out.fileno(), 1)
                os.dup2(err.fileno(), 2)
                result = globals()[order["job"]](*order["arguments"])
                print(f"\n{json.dumps(result)}", flush=True)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        status = os.waitid(os.P_PID, job, os.WEXITED | os.WNOWAIT).si_status
        os.killpg(job, signal.SIGKILL)  # A broken library may have lost its workers.
        os.waitpid(job, 0)
        out.seek(0), err.seek(0)
        say({"status": status, "out": out.read(), "err": err.read()})


CONTROL = os.dup(1)
os.dup2(2, 1)
for line in sys.stdin:
    order = json.loads(line)
    for module in order["imports"]:
        importlib.import_module(module.partition(".")[0])
        importlib.import_module(module)
    sys.stdout.flush()
    run_job(order)
