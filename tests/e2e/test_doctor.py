import json

from harness import interpreter


def doctor(debug, *arguments, **options):
    process = debug.start(*debug.command, "doctor", *arguments, **options)
    return process.finish(), process.out, process.err


def test_it_gives_each_integrations_status_and_reason(debug):
    """Of its only two libraries, one has changed and one is broken."""
    debug.write("tblib.py", "__version__ = '9.0'\nclass Traceback: pass\nprint('loaded')")
    debug.write("numba.py", "raise RuntimeError('no LLVM')")
    arguments, env = ["--python", interpreter("3.13")], {"PYTHONPATH": str(debug.folder)}
    status, out, _ = doctor(debug, *arguments, "--json", env=env)
    report = json.loads(out)
    found = {each.pop("name"): list(each.values()) for each in report["integrations"]}
    assert (status, report["python"][:4], report["attach"]["allowed"]) == (1, "3.13", True)
    assert found["tblib"] == ["9.0", "off", "there is no tblib.Traceback.as_traceback"]
    assert found["numba"][1:] == ["unknown", "it cannot be imported: RuntimeError('no LLVM')"]
    assert (found["multiprocessing.Pool"][1], found["ray"][1]) == ("active", "not installed")

    status, out, _ = doctor(debug, *arguments)
    assert status == 0 and "Debugging: works\nAttaching by pid: allowed.\n" in out


def test_it_says_what_is_wrong_with_an_interpreter(debug):
    status, out, _ = doctor(debug, "--python", interpreter("3.9"))
    assert status == 1 and "Debugging: not supported" in out
    status, _, err = doctor(debug, "--python", "/no/python")
    assert (status, err) == (2, "dapdbg: cannot examine /no/python: No such file or directory\n")
    status, _, err = doctor(debug, "--python", "/bin/true")
    assert status == 2 and "no answer" in err
