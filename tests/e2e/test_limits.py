"""A job that is short of memory, descriptors or threads, and one in a container."""

import resource

from harness import both_backends

PROGRAM = "at_limits.py"


def allow_huge_stacks():
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, resource.RLIM_INFINITY))


@both_backends
def test_our_threads_take_little_address_space_and_no_arena(debug):
    plain = debug.plain(PROGRAM, "address_space", preexec_fn=allow_huge_stacks)
    assert plain.finish() == 0
    process = debug.listen(PROGRAM, "address_space", preexec_fn=allow_huge_stacks)
    job = debug.attach(process, break_at="work")
    for expected in ("[1, 2, 3]", "[4]", "[5, 6]"):
        stop = job.next_stop()
        assert stop.thread_name
        assert stop.locals["values"] == expected
        if expected == "[5, 6]":
            # A failure makes glibc take the thread off its arena, whose count must allow for that.
            stop.evaluate("global Odd\nclass Odd:\n  __repr__ = lambda self: fail_to_allocate()")
            assert all("refused" in stop.evaluate("Odd()") for _ in range(3))
        stop.resume()

    assert process.finish() == 0
    (megabytes, *arenas), (plain_megabytes, *plain_arenas) = process.out.split(), plain.out.split()
    assert int(megabytes) - int(plain_megabytes) < 16
    assert arenas == plain_arenas


@both_backends
def test_a_file_is_read_with_no_free_descriptor(debug):
    process = debug.plain(PROGRAM, "read_with_no_descriptor", env=debug.installed)
    process.stdin.write("typed\n")
    process.stdin.flush()
    assert process.finish() == 0, process.err
    assert process.out.splitlines() == [
        "FileNotFoundError",
        "IsADirectoryError",
        "ValueError",
        "no children [] typed",
    ]


@both_backends
def test_a_stop_works_once_the_job_has_used_up_its_memory(debug):
    job = debug.launch(PROGRAM, args=["no_memory"], break_at="work")
    stop = job.next_stop()
    assert (stop.mark, stop.locals["values"]) == ("work", "[1, 2, 3]")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "done\n")
