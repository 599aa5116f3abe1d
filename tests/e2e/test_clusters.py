import re
import shutil
import socket
import tempfile

import pytest
from harness import EXAMPLES, PROGRAMS, line_of
from harness.network import Host
from harness.places import PACKAGE

CLUSTER = PROGRAMS / "cluster.py"
SECRET = {"DAPDBG_TOKEN": "a secret"}


def attach_on(host, debug, address, program, break_at, **attributes):
    """An editor on `host`, whose own adapter relays to the job's."""
    debug.command = [*host.prefix, *debug.command]
    job = debug.adapter()
    job.program = program
    job.request("attach", connect={"host": address, "port": 5678}, token="a secret", **attributes)
    return job.configure(break_at)


def listen_on(host, debug, address, *program, env):
    flags = ["--listen", f"{address}:5678", "--wait-for-client"]
    process = debug.start(*host.prefix, *debug.command, *flags, *program, env={**SECRET, **env})
    process.read_until("listening on", process.stderr)
    return process


@pytest.mark.parametrize(
    ("job_name", "names"),
    [
        ("MASTER_PORT", {"MASTER_ADDR": "127.0.0.1"}),
        ("SLURM_STEP_ID", {"SLURM_JOB_ID": "7", "SLURM_STEP_NUM_TASKS": "8"}),
        ("PMIX_NAMESPACE", {}),
    ],
    ids=["torchrun", "slurm", "mpi"],
)
def test_eight_ranks_share_a_port_and_another_job_does_not(debug, job_name, names):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def start(rank, job):
        env = {**debug.installed, **names, job_name: job, "WORLD_SIZE": "8", "RANK": rank}
        return debug.plain("ranks_listen.py", port, env=env)

    ranks = [start(str(rank), "29500") for rank in range(8)]
    for rank in ranks:
        rank.read_until("joined")
    stranger = start("0", "29501")
    assert stranger.finish() == 1
    assert f"cannot listen on 127.0.0.1:{port}: in use" in stranger.err

    ranks[0].port = port
    job = debug.attach(ranks[0], break_at="rank")
    assert sorted(stop.thread_name for stop in job.stops()) == [f"rank {n}" for n in range(8)]
    assert [rank.finish() for rank in ranks] == [0] * 8


def test_ranks_on_two_hosts_are_one_session(debug):
    first = Host(debug, "first")
    second = Host(debug, "second", beside=first)
    first.connect("10.77.0.1", second, "10.77.0.2")
    program = EXAMPLES / "ranks.py"
    copy = shutil.copy(program, debug.folder)
    group = {"MASTER_ADDR": "10.77.0.1", "MASTER_PORT": "29500", "WORLD_SIZE": "2"}
    group["GLOO_SOCKET_IFNAME"] = "eth0"

    rank_0 = listen_on(first, debug, "10.77.0.1", program, env={**group, "RANK": "0"})
    mapping = {"localRoot": str(EXAMPLES), "remoteRoot": str(debug.folder), "host": "second"}
    marks = [{"at": "sample", "condition": "pipeline.rank == 1"}, "reduce"]
    job = attach_on(first, debug, "10.77.0.1", program, marks, pathMappings=[mapping])
    # Where dapdbg is installed, its .pth file does what this PYTHONPATH does.
    invited = {"DAPDBG_LINK": "10.77.0.1:5678", "PYTHONPATH": str(PACKAGE / "boot"), **SECRET}
    rank_1 = debug.start(*second.prefix, debug.python, copy, env={**group, **invited, "RANK": "1"})

    seen = []
    for stop in job.stops():
        assert stop.path == str(program)
        seen.append((stop.mark, stop.thread_name))
        if sum(mark == "reduce" for mark, _ in seen) == 2:
            table = stop.evaluate("%all torch.initial_seed()").splitlines()
    workers = [f"rank {rank} · DataLoader worker {id}" for rank in (0, 1) for id in (0, 1)]
    assert sorted(seen) == [
        *[("reduce", "rank 0"), ("reduce", "rank 1")],
        *[("sample", name) for name in workers[2:]],
    ]
    assert [row.split("  ")[0] for row in table if "worker" in row] == workers
    assert table[-1].endswith("(same as rank 0 · DataLoader worker 1)")
    assert (rank_0.finish(), rank_1.finish()) == (0, 0)


def check_tasks(job, program):
    """Returns the names of the threads that stopped."""
    seen = []
    for _ in range(3):
        stop = job.next_stop()
        seen.append((stop.reason, stop.line, stop.locals["number"], stop.thread_name))
        stop.resume()
    load, divide = line_of(program, "load"), line_of(program, "divide")
    assert [each[:3] for each in seen] == [
        ("breakpoint", load, "15"),
        ("breakpoint", load, "17"),
        ("exception", divide, "17"),
    ]
    return [each[3] for each in seen]


def failing_at_last(debug, example, line):
    return debug.write(example, f"{(EXAMPLES / example).read_text()}{line}\n")


def check_last_failure(job, driver):
    """It stops in the task, and not again when it ends the driver."""
    for reason in ("breakpoint", "exception"):
        stop = job.next_stop()
        assert (stop.reason, stop.function) == (reason, "load")
        stop.resume()
    assert driver.finish() == 1 and "TypeError" in driver.err


def test_a_running_dask_cluster_joins_by_a_plugin(debug):
    host = Host(debug, "localhost")
    cluster = debug.start(*host.prefix, debug.python, CLUSTER, "dask", env=debug.installed)
    scheduler = cluster.read_until(r"tcp://\S+")[0]
    program = failing_at_last(debug, "dask_tasks.py", '    client.submit(load, "").result()')
    driver = listen_on(host, debug, "127.0.0.1", program, scheduler, env={})
    job = attach_on(host, debug, "127.0.0.1", program, "load")
    names = check_tasks(job, program)
    assert names == [f"Dask worker 0 · task load-{number}" for number in (15, 17, 17)]
    check_last_failure(job, driver)
    assert driver.out.startswith("17\nZeroDivisionError")
    assert "heartbeat" not in job.console
    job.request("pause", threadId=0)
    job.wait_for_output("raise that")
    assert "distributed.scheduler.worker-ttl" in job.console
    job.close()
    cluster.stdin.close()
    assert cluster.wait(60) == 0


def test_a_running_ray_cluster_joins_by_its_runtime_environment(debug):
    host = Host(debug, "localhost")
    # Without this file Ray asks cloud metadata services where it runs, even with statistics off.
    debug.write("ray_bootstrap_config.yaml", "provider: {type: local}\n")
    offline = {
        "HOME": str(debug.folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        # Keeps it to loopback, so that it does not find its address by way of a public one.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    with tempfile.TemporaryDirectory() as short_folder:  # It holds Unix sockets.
        command = [*host.prefix, debug.python, CLUSTER, "ray", short_folder]
        cluster = debug.start(*command, env={**debug.installed, **offline})
        address = cluster.read_until(r"address (\S+)")[1]
        program = failing_at_last(debug, "ray_tasks.py", 'ray.get(load.remote(""))')
        env = {**debug.installed, **offline, "RAY_ADDRESS": address}
        driver = listen_on(host, debug, "127.0.0.1", program, env=env)
        job = attach_on(host, debug, "127.0.0.1", program, "load")
        for name in check_tasks(job, program):
            assert re.fullmatch(r"Ray worker \d+ · task load", name)
        stop = job.next_stop()
        assert (stop.reason, stop.function, stop.locals["key"]) == ("exception", "get", "'size'")
        assert re.fullmatch(r"Ray worker \d+ · task (Settings\.)?get", stop.thread_name)
        stop.resume()
        check_last_failure(job, driver)
        assert driver.out.endswith("17\nload 17 failed\nno size\n")
        cluster.stdin.close()
        assert cluster.wait(60) == 0
