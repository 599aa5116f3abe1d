import pytest
from harness import RequestError, both_backends, every_place


def launch(debug, function, filters, place="main"):
    return debug.launch("failing.py", args=[place, function], filters=filters)


def seen(job):
    return [(stop.mark, stop.event["text"].partition(":")[0]) for stop in job.stops()]


@both_backends
@every_place
def test_raised_stops_once_where_each_exception_first_meets_user_code(debug, place):
    assert seen(launch(debug, "handled", ["raised"], place)) == [
        ("divide", "ZeroDivisionError"),
        ("loads", "JSONDecodeError"),
        ("lookup", "KeyError"),
    ]


@both_backends
@pytest.mark.parametrize(
    ("condition", "marks"),
    [
        ("LookupError, ArithmeticError", ["divide", "lookup"]),
        ("json.JSONDecodeError", ["loads"]),
        ("!ValueError, !KeyError", ["divide"]),
    ],
)
def test_a_filters_condition_names_types(debug, condition, marks):
    assert [mark for mark, _ in seen(launch(debug, "handled", {"raised": condition}))] == marks


@both_backends
@every_place
def test_uncaught_stops_at_the_raise_with_its_locals(debug, place):
    job = launch(debug, "uncaught", ["uncaught"], place)
    stop = job.next_stop()
    assert (stop.reason, stop.mark, stop.locals["divisor"]) == ("exception", "divide", "0")
    assert stop.frames[1]["name"] == "uncaught"
    assert stop.evaluate("type(__exception__).__name__") == "'ZeroDivisionError'"
    stop.resume()
    assert job.finish() == (0 if place == "native" else 1)
    assert "ZeroDivisionError" in job.stderr and "/python/dapdbg/" not in job.stderr


@both_backends
@pytest.mark.parametrize("function", ["in_thread", "in_raw_thread", "own_hook"])
def test_uncaught_works_on_any_thread_and_under_the_programs_own_hook(debug, function):
    job = launch(debug, function, ["uncaught"])
    stop = job.next_stop()
    assert stop.mark == "divide"
    stop.resume()
    debug.gate.open(count=int(function == "in_raw_thread"))
    assert job.finish() == int(function == "own_hook")


@both_backends
def test_uncaught_passes_over_what_is_handled(debug):
    assert launch(debug, "handled", ["uncaught"]).finish() == 0


@both_backends
@every_place
def test_user_unhandled_stops_where_an_exception_leaves_for_a_library(debug, place):
    assert seen(launch(debug, "into_library", ["userUnhandled"], place)) == [
        ("divide", "ZeroDivisionError")
    ]
    assert seen(launch(debug, "handled", ["userUnhandled"], place)) == []


@both_backends
def test_exception_info_has_causes_and_group_members(debug):
    job = launch(debug, "group", ["uncaught"])
    info = job.request("exceptionInfo", threadId=job.next_stop().thread)
    assert (info["exceptionId"], info["breakMode"]) == ("ExceptionGroup", "unhandled")
    inner = info["details"]["innerException"]
    assert [each["typeName"] for each in inner] == ["KeyError", "OSError", "ZeroDivisionError"]
    assert "1 / divisor" in inner[2]["stackTrace"]


def test_exception_info_needs_an_exception(debug):
    job = debug.launch("counting.py", break_at="square")
    with pytest.raises(RequestError, match="not stopped for an exception"):
        job.request("exceptionInfo", threadId=job.next_stop().thread)


@both_backends
def test_a_groups_stop_names_its_first_member(debug):
    path = debug.write(
        "group.py",
        "import asyncio\n"
        "async def load(): raise KeyError('shard')\n"
        "async def main():\n"
        "    async with asyncio.TaskGroup() as group: group.create_task(load())\n"
        "asyncio.run(main())\n",
    )
    (text,) = [stop.event["text"] for stop in debug.launch(path).stops()]
    assert text.endswith(f"The first in it is KeyError: 'shard', raised at {path}:2.")
