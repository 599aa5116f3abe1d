import pytest
from harness import RequestError, both_backends, every_place, every_python


def stop_at(debug, place="main", mark="inner"):
    return debug.launch("inspection.py", args=[place], break_at=mark).next_stop()


def set_variable(stop, parent, name, value):
    reference = parent["variablesReference"]
    return stop.job.request("setVariable", variablesReference=reference, name=name, value=value)[
        "value"
    ]


def set_expression(stop, target, value):
    return stop.job.request(
        "setExpression", expression=target, value=value, frameId=stop.frames[0]["id"]
    )["value"]


def first_lines_printed(stop):
    stop.resume()
    assert stop.job.finish() == 0
    return stop.job.stdout.splitlines()[:2]


def check_changes_stick(stop):
    assert set_variable(stop, stop.scope(), "number", "number + 1") == "8"
    set_variable(stop, stop.scope(), "shared", "10")
    set_variable(stop, stop.scope(depth=1), "outer_value", "'after'")
    set_variable(stop, stop.variables()["box"], "weight", "3")
    assert set_expression(stop, "items[5]", "-5") == "-5"
    set_expression(stop, "SCALE", "4")
    assert first_lines_printed(stop) == ["8 10 3 -5 4", "after"]


@every_python
def test_changes_stick_in_any_frame(debug):
    check_changes_stick(stop_at(debug))


@both_backends
@pytest.mark.parametrize("place", ["native", "worker"])
def test_changes_stick_on_a_native_thread_and_in_a_worker(debug, place):
    check_changes_stick(stop_at(debug, place))


@both_backends
@every_place
def test_the_console_runs_statements_in_the_frame(debug, place):
    stop = stop_at(debug, place)
    assert stop.evaluate("[each * number for each in range(3)]") == "[0, 7, 14]"
    assert stop.evaluate("outer_value", depth=1) == "'before'"
    assert stop.evaluate("    for each in range(2):\r\n        number += 1\r\n    number") == "9"
    assert stop.evaluate("note = 'kept'") == ""
    assert stop.evaluate("await later(number)") == "9"
    assert stop.job.request("evaluate", expression="SCALE * 2")["result"] == "4"
    with pytest.raises(RequestError, match="SystemExit"):
        stop.evaluate("raise SystemExit")
    stop = stop.step()
    assert stop.evaluate("note") == "'kept'"
    assert first_lines_printed(stop) == ["9 1 1 5 2", "before"]


@every_python
def test_await_works_inside_a_running_task(debug):
    stop = stop_at(debug, mark="task")
    assert stop.evaluate("await later(number + 1)") == "6"
    stop.resume()
    assert (stop.job.finish(), stop.job.stdout[-2:], stop.job.stderr) == (0, "5\n", "")


@both_backends
@every_place
def test_watch_hover_clipboard_paging_hex_and_evaluate_names(debug, place):
    stop = stop_at(debug, place)
    job, variables = stop.job, stop.variables()
    for context in ("watch", "hover"):
        assert stop.evaluate("box.weight", context) == "1"
        with pytest.raises(RequestError, match="SyntaxError"):
            stop.evaluate("number = 0", context)
    assert stop.evaluate("items", "clipboard") == str(list(range(300)))
    assert stop.inspect("255", format={"hex": True})["result"] == "0xff"

    assert variables["items"]["indexedVariables"] == 300
    page = job.variables(
        variables["items"], filter="indexed", start=254, count=2, format={"hex": True}
    )
    assert [(each["value"], each["evaluateName"]) for each in page.values()] == [
        ("0xfe", "items[254]"),
        ("0xff", "items[255]"),
    ]
    entry = next(iter(job.variables(variables["table"]).values()))
    assert stop.evaluate(entry["evaluateName"]) == "[255]"
    assert stop.variables("Globals")["SCALE"]["value"] == "2"


@both_backends
@every_place
def test_completions_run_no_property(debug, place):
    stop = stop_at(debug, place)

    def complete(text, **where):
        where = {"column": len(text) + 1, **where}
        found = stop.job.request("completions", text=text, frameId=stop.frames[0]["id"], **where)
        return [(each["label"], each["length"]) for each in found["targets"]]

    assert complete("1 + numb") == [("number", 4)]
    assert complete("box.")[:2] == [("costly", 0), ("weight", 0)]
    assert complete("box.costly.") == []
    assert complete("table['fi") == [("first key", 2)]
    assert complete("x\n'é' + SCA + 1", line=2, column=10) == [("SCALE", 3)]
    assert first_lines_printed(stop)[0] == "7 1 1 5 2"


@both_backends
@every_place
def test_an_evaluation_that_never_ends_can_be_cancelled(debug, place):
    stop = stop_at(debug, place)
    job, frame = stop.job, stop.frames[0]["id"]

    def start_and_cancel(source):
        number = job.send(
            "evaluate",
            expression=f"helpers.wait_at_gate()\n{source}",
            frameId=frame,
            context="repl",
        )
        debug.gate.open()
        job.request("cancel", requestId=number)
        with pytest.raises(RequestError, match=r"^cancelled$"):
            job.response(number)
        assert stop.evaluate("number") == "7"

    start_and_cancel("while True: pass")
    lookalike = debug.write(
        "my_importlib.py", "import helpers\nhelpers.wait_at_gate()\nwhile True: pass\n"
    )
    run = f"exec(compile(open({str(lookalike)!r}).read(), {str(lookalike)!r}, 'exec'), {{}})"
    number = job.send(
        "evaluate",
        expression=f"try: {run}\nfinally: print('ended', file=__import__('sys').stderr)",
        frameId=frame,
        context="repl",
    )
    debug.gate.open()
    stop.job.threads()  # A round trip, in which the evaluation reaches its loop.
    job.request("cancel", requestId=number)
    job.wait_for_output("ended")
    stop.evaluate("lock.acquire()")
    start_and_cancel("lock.acquire()")
    stop.evaluate("lock.release()")
    assert first_lines_printed(stop) == ["7 1 1 5 2", "before"]


@both_backends
def test_cancelling_an_import_leaves_no_lock_held(debug):
    stop = stop_at(debug)
    job, frame = stop.job, stop.frames[0]["id"]
    source = (
        "import sys\nhelpers.wait_at_gate()\n"
        "for _ in range(200):\n    import colorsys\n    del sys.modules['colorsys']\n"
        "while True: pass"
    )
    for _ in range(40):
        number = job.send("evaluate", expression=source, frameId=frame, context="repl")
        debug.gate.open()
        job.request("cancel", requestId=number)
        with pytest.raises(RequestError, match=r"^cancelled$"):
            job.response(number)
    stop.evaluate("import threading")
    stop.evaluate("importer = threading.Thread(target=__import__, args=['colorsys'])")
    assert (
        stop.evaluate("importer.start(), importer.join(), importer.is_alive()")
        == "(None, None, False)"
    )


@both_backends
def test_locals_vars_and_dir_show_the_frames_own_names(debug):
    job = debug.launch(debug.write("own.py", "def f(a):\n    pass\nf(1)\n"), break_at=2)
    stop = job.next_stop()
    shown = [stop.evaluate(each) for each in ("locals()", "vars()", "dir()", "'real' in dir(a)")]
    assert shown == ["{'a': 1}", "{'a': 1}", "['a']", "True"]


@both_backends
def test_continue_ends_an_evaluation_that_holds_its_thread(debug):
    stop = stop_at(debug)
    stop.job.send(
        "evaluate", expression="while True: pass", frameId=stop.frames[0]["id"], context="repl"
    )
    assert first_lines_printed(stop) == ["7 1 1 5 2", "before"]


@both_backends
def test_a_slow_finalizer_in_the_debuggers_own_code_does_not_change_the_stack(debug):
    program = debug.write(
        "collected.py",
        "import gc, sys, time\n"
        "def finalize(phase, info):\n"
        "    if 'dapdbg._inspector' in sys.modules:\n"
        "        gc.callbacks.clear(); time.sleep(2.5); print('finalized')\n"
        "gc.callbacks.append(finalize); gc.set_threshold(1)\n"
        "pass\n",
    )
    job = debug.launch(program, break_at=6)
    assert [(stop.function, stop.line) for stop in job.stops()] == [("<module>", 6)]
    assert job.stdout == "finalized\n"


@every_python
def test_looking_keeps_no_object_alive(debug):
    program = debug.write(
        "freed.py",
        "import weakref\n"
        "class Tensor: pass\n"
        "def work():\n"
        "    tensor = Tensor(); alive = weakref.ref(tensor)\n"
        "    del tensor\n"
        "    print(alive())\n"
        "work()\n",
    )
    job = debug.launch(program, break_at=5)
    stop = job.next_stop()
    assert "tensor" in stop.locals and stop.evaluate("tensor is alive()") == "True"
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "None\n")


@both_backends
def test_a_stop_needs_no_module_that_the_programs_folder_shadows(debug):
    for name in ("ast", "json", "re", "types", "typing", "token", "collections", "inspect", "enum"):
        debug.write(f"{name}.py", "raise SystemExit('shadowed')")
    job = debug.launch(
        debug.write("main.py", "data = {'a': [1]}\ndata = 0\n"),
        break_at={"at": 2, "condition": "data"},
    )
    stop = job.next_stop()
    assert (stop.locals["data"], stop.evaluate("len(data)"), stop.thread_name) == (
        "{'a': [1]}",
        "1",
        "MainThread",
    )


@every_python
def test_private_names_are_spelled_as_in_the_source(debug):
    path = debug.write(
        "private.py",
        "class Base:\n"
        "    def grow(self):\n"
        "        self.__size = 3\n"
        "        print(self.__size)\n"
        "class Box(Base):\n"
        "    def grow(self): self.__size = 9; super().grow()\n"
        "Box().grow()\n",
    )
    job = debug.launch(path, break_at={"at": 4, "condition": "self.__size == 3"})
    stop = job.next_stop()
    assert stop.evaluate("self.__size", "hover") == "3"
    stop.evaluate("__own = (lambda __x: __x)(1)")
    assert "__own" in stop.locals
    stop.evaluate("self.__size += __own")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "4\n")
