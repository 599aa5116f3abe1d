from harness import both_backends, every_python

EVERYONE = [
    *(
        f"{method}{who}"
        for method in ("fork", "spawn", "forkserver")
        for who in ("", " grandchild")
    ),
    "subprocess",
    "os.fork",
]


@every_python
def test_children_and_grandchildren_stop_in_the_one_session(debug):
    job = debug.launch("process_tree.py", break_at="visit", env={"PYTHONWARNINGS": "always"})
    seen = [
        (stop.evaluate("who"), stop.evaluate("os.getpid()"), stop.thread_name)
        for stop in job.stops()
    ]
    assert [who.strip("'") for who, _, _ in seen] == EVERYONE
    assert all(f"pid {pid}" in name for _, pid, name in seen)
    assert (job.finish(), job.stdout.splitlines(), job.stderr) == (0, EVERYONE, "")


@both_backends
def test_a_childs_first_line_holds_a_breakpoint(debug):
    child = debug.write("child.py", "first = 1\n")
    job = debug.adapter()
    job.request(
        "launch", code=f"import subprocess, sys; subprocess.run([sys.executable, '{child}'])"
    )
    job.break_at(1, file=child)
    job.configure()
    assert [(stop.path, stop.line) for stop in job.stops()] == [(str(child), 1)]


@both_backends
def test_subprocess_false_leaves_children_alone(debug):
    job = debug.launch("process_tree.py", break_at="visit", subProcess=False)
    assert (job.finish(), job.stdout.splitlines(), job.stderr) == (0, EVERYONE, "")


def test_a_program_that_execs_stays_in_the_session(debug):
    program = debug.write(
        "again.py",
        "import os, sys\n"
        "if not sys.argv[1:]:\n"
        "    os.execv(sys.executable, [sys.executable, __file__, 'x'])\n"
        "sys.exit(3)\n",
    )
    process = debug.listen(program)
    job = debug.attach(process, break_at=4)
    assert [stop.evaluate("sys.argv[1]") for stop in job.stops()] == ["'x'"]
    assert (job.finish(), process.finish()) == (3, 3)


def test_the_users_own_sitecustomize_still_runs(debug):
    debug.write("custom/sitecustomize.py", "greeting = 'hello'\n")
    code = "import sitecustomize; print(sitecustomize.greeting)"
    job = debug.launch(code=code, env={"PYTHONPATH": str(debug.folder / "custom")})
    assert (job.finish(), job.stdout, job.stderr) == (0, "hello\n", "")
