"""What holds for every integration in the catalogue. A new one needs no test code here."""

import pytest
from harness.libraries import Libraries
from harness.places import ANY_ONE

GROUPS = ["stdlib", "torch", "tensorflow", "clusters", "others"]
STANDARD = [("3.11", "stdlib"), ("3.14t", "stdlib")]
every_group = pytest.mark.parametrize(
    ("python", "group"), [*STANDARD, *((ANY_ONE, group) for group in GROUPS)]
)


def differences(one, other, path=()):
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return [] if one == other else [(*path, one, other)]
    return [
        found
        for key in one | other
        for found in differences(one.get(key), other.get(key), (*path, key))
    ]


@pytest.mark.renaming
@every_group
def test_a_library_that_has_changed_is_left_alone_and_a_later_client_is_told(debug, group):
    libraries = Libraries(debug, group)
    for name, declared in libraries.declarations.items():
        for *thing, is_optional in declared["things"]:
            plain = libraries.run("broken", name, thing, False)
            libraries.start("broken", name, thing, True)
            job = libraries.attach(break_at="end", filters=[])
            assert [stop.mark for stop in job.stops()] == ["end"], thing
            debugged = libraries.finish()
            assert (debugged.status, debugged.out) == (plain.status, plain.out), thing
            assert plain.out.endswith('"the end"\n') and "/dapdbg/_" not in debugged.err, thing
            told = job.console.count(f"does not recognise this version of {name} (")
            assert told == 1 or (is_optional and told == 0), (thing, job.console)
            job.close()


@every_group
def test_the_job_cannot_tell_that_anything_is_patched(debug, group):
    libraries = Libraries(debug, group)
    patched = {name: declared["patched"] for name, declared in libraries.declarations.items()}
    plain = libraries.result("observed", patched, "plain")
    assert len(plain) > len(patched)
    assert not (found := differences(plain, libraries.result("observed", patched, "idle"))), str(
        found
    )

    libraries.start("observed", patched, "attached")
    checks = ["nonFinite", "shapeChange", "slowSample", "duplicateData"]
    job = libraries.attach(filters=["uncaught", "worker", *checks])
    for stop in job.stops():
        assert stop.locals is not None
    assert not (found := differences(plain, libraries.result())), str(found)
    assert "It goes on without" not in job.console
