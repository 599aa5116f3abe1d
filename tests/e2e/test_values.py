"""How plain Python values are shown, and that looking at them changes nothing."""

import pytest
from harness import RequestError, both_backends, every_place, every_python


def texts(variables):
    return {name: each["value"] for name, each in variables.items()}


def expand_everything(job, variables, depth):
    """As an eager user would, but leaving lazy rows alone."""
    for each in variables.values():
        if depth and each["variablesReference"] and not is_lazy(each):
            expand_everything(job, job.variables(each, count=8), depth - 1)


def is_lazy(variable):
    return variable.get("presentationHint", {}).get("lazy", False)


def set_variable(job, parent, name, value):
    reference = parent["variablesReference"]
    return job.request("setVariable", variablesReference=reference, name=name, value=value)


def stop_among_plain_values(debug, place="main"):
    job = debug.launch("values_plain.py", args=[place], break_at="look", env=debug.installed)
    return job, job.next_stop()


def check_looking_changes_nothing(debug, place):
    job, stop = stop_among_plain_values(debug, place)
    variables = stop.variables()
    expected = {
        "huge": "<int of 16,610 bits>",
        "surrogate": r"'a\ud800'",
        "blob": r"b'\x00\xff'",
        "nested": "{'a': [1, (2,)], '{}': {3}, <Split.TRAIN: 1>: None}",
        "cycle": "[1, …]",
        "sample": "Sample(path='a.png', label=3)",
        "pair": "Pair(left=1, right=[2])",
        "counts": "defaultdict({'a': 1})",
        "queue": "deque(['x', 'y'])",
        "shards": "Shards([1, 2])",
        "mask": "3×4",
        "unlucky": "<Unlucky: renderer raised ZeroDivisionError: division by zero>",
    }
    assert {name: variables[name]["value"] for name in expected} == expected
    assert variables["text"]["value"].endswith("éé… (1,000 characters)")
    assert variables["buffer"]["value"].endswith("… (5,000 bytes)")
    assert [variables[name]["variablesReference"] for name in ("text", "blob", "buffer")] == [0] * 3
    assert list(job.variables(variables["mask"])) == ["area", "raw attributes"]

    expand_everything(job, variables, depth=2)
    stop.resume()
    assert job.finish() == 0
    assert job.stdout.startswith("[0, 1, 2] [1, 2] []\n")


@every_python
def test_looking_changes_nothing(debug):
    check_looking_changes_nothing(debug, "main")


@both_backends
@pytest.mark.parametrize("place", ["native", "worker"])
def test_looking_changes_nothing_off_the_main_thread(debug, place):
    check_looking_changes_nothing(debug, place)


@both_backends
@every_place
def test_a_property_runs_only_when_asked_for(debug, place):
    job, stop = stop_among_plain_values(debug, place)
    attributes = job.variables(stop.variables()["dataset"])
    assert list(attributes) == [
        *("transform", "size", "broken", "index", "root", "_cache"),
        *("methods", "special attributes"),
    ]
    assert [name for name, each in attributes.items() if is_lazy(each)] == [
        *("size", "broken", "index")
    ]
    assert texts(job.variables(attributes["methods"])) == {"load": "<bound method Dataset.load>"}
    assert stop.evaluate("touched") == "[]"

    (size,) = job.variables(attributes["size"]).values()
    assert (size["value"], size["evaluateName"]) == ("7", "dataset.size")
    assert texts(job.variables(attributes["broken"])) == {"broken": "<raised OSError: no disk>"}
    assert stop.evaluate("touched") == "['size']"


@both_backends
def test_long_containers_come_in_pages(debug):
    job, stop = stop_among_plain_values(debug)
    numbers = stop.variables()["numbers"]
    assert numbers["indexedVariables"] == 1000
    assert numbers["value"].endswith(", …] (1,000 items)")
    page = job.variables(numbers, filter="indexed", start=998, count=100)
    assert texts(page) == {"998": "998", "999": "999"}
    assert job.variables(numbers, filter="named") == {}
    assert job.variables(numbers, filter="indexed", start=5000, count=1) == {}

    # A client that does not page reaches every item through the last row.
    seen, rest = [], numbers
    while rest:
        rows = job.variables(rest)
        rest = rows.pop("more", None)
        seen += [each["evaluateName"] for each in rows.values()]
    assert seen == [f"numbers[{index}]" for index in range(1000)]


@both_backends
def test_each_rows_expression_gives_its_value(debug):
    job, stop = stop_among_plain_values(debug)
    variables = stop.variables()
    rows = [
        row
        for name in ("nested", "sample", "pair", "counts", "queue")
        for row in job.variables(variables[name]).values()
        if row["value"]
    ]
    rows += job.variables(job.variables(variables["nested"])["'{}'"]).values()
    assert len(rows) > 12
    for row in rows:
        assert stop.evaluate(row["evaluateName"], "watch") == row["value"]


@both_backends
def test_hex_and_clipboard_formats(debug):
    _, stop = stop_among_plain_values(debug)
    in_hex = stop.inspect("number, blob, True, pair", format={"hex": True})["result"]
    assert in_hex == "(0xff, 00 ff, True, Pair(left=0x1, right=[0x2]))"
    assert stop.evaluate("numbers", "clipboard") == repr(list(range(1000)))
    assert stop.evaluate("text", "clipboard") == repr("é" * 1000)


@both_backends
@every_place
def test_setting_a_child_sticks(debug, place):
    job, stop = stop_among_plain_values(debug, place)
    variables = stop.variables()
    set_variable(job, job.variables(variables["numbers"])["more"], "999", "-1")
    set_variable(job, job.variables(variables["nested"])["'a'"], "0", "number")
    set_variable(job, variables["nested"], "<Split.TRAIN: 1> #2", "'set'")
    set_variable(job, variables["sample"], "label", "4")
    set_variable(job, variables["dataset"], "root", "'/other'")
    for parent, name, reason in [
        (variables["numbers"], "1000", "no such index"),
        (variables["nested"], "'missing'", "no such child"),
        (variables["pair"], "0", "immutable"),
    ]:
        with pytest.raises(RequestError, match=reason):
            set_variable(job, parent, name, "0")
    stop.resume()
    assert job.finish() == 0
    assert job.stdout.endswith("-1 255 set 4 /other\n")


def test_a_bad_registration_says_what_is_wrong(debug):
    _, stop = stop_among_plain_values(debug)
    for arguments, reason in [
        ("'Box', str", "lacks its module"),
        ("mask, str", "not a Mask"),
        ("Box, 'text'", "a renderer is a function"),
    ]:
        with pytest.raises(RequestError, match=reason):
            stop.evaluate(f"dapdbg.register_renderer({arguments})")


@pytest.mark.parametrize(
    ("python", "place"),
    [("3.10", "main"), ("3.11", "native"), ("3.12", "worker"), ("3.14t", "main")],
)
def test_a_bad_repr_spoils_only_its_row(debug, place):
    job = debug.launch("values_hostile.py", args=[place], break_at=["look", "slow", "in-repr"])
    stop = job.next_stop()
    shown = stop.locals
    assert shown.pop("witness").startswith("<__main__.Witness object")
    assert shown == {
        "first": "1",
        "raises": "<Raises: repr raised ValueError: no way>",
        "exits": "<Exits: repr raised SystemExit: 3>",
        "garbles": r"\x1b[2J\udc80 next",
        "spins": "<Spins: repr timed out>",
        "locks": "<Locks: repr timed out>",
        "mixed": "[1, <Polls: repr timed out>, 3]",
        "last": "[2]",
    }
    assert not [name for name in job.threads().values() if "dapdbg" in name]
    stop.resume()

    # The console is patient, so these two end by themselves even on a busy machine.
    stop = job.next_stop()
    assert stop.evaluate("recurses").startswith("<Recurses: repr raised RecursionError")
    assert stop.evaluate("floods") == "x" * 999_999 + "…"
    crowd = list(texts(job.variables(stop.inspect("crowd"))).values())
    assert set(crowd[:-1]) == {"<Spins: repr timed out>", "<Spins: repr skipped, out of time>"}
    assert crowd[-1] == "range(0, 3)"
    stop.resume()

    # The program ends only once every thread that ran a repr has.
    assert (job.finish(), job.stderr) == (0, "")
    assert job.stdout == "others freed: True\nlock free: True same threads: True\n"


@pytest.mark.parametrize("python", ["3.10", "3.15"])
def test_looking_imports_nothing_that_the_program_could_shadow(debug):
    program = debug.write(
        "bare.py",
        "import sys\n"
        "values = [{'a': (1, b'x')}, {2}, len, sys]\n"
        "before = set(sys.modules)\n"
        "new = set(sys.modules) - before - set(sys.builtin_module_names)  # @look\n"
        "print([name for name in new if not name.startswith('dapdbg')])\n",
    )
    job = debug.launch(program, break_at="look")
    stop = job.next_stop()
    expand_everything(job, {"values": stop.variables()["values"]}, depth=2)
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[]\n")
