"""The sleeps here are the subject: each holds a stop for longer than some time-out of the job's."""

import time

import pytest
from harness import PROGRAMS


def test_a_loader_neither_times_out_on_nor_kills_a_stopped_worker(debug):
    job = debug.launch("loader_pauses.py", break_at="second", filters=[])
    stop = job.next_stop()
    time.sleep(6)
    stop.resume()
    job.wait_for_output("[0, 10]\n")

    stop = job.next_stop()
    debug.gate.open()
    time.sleep(15)
    assert stop.evaluate("index, self.case") == "(1, 'drop')"
    assert "will be terminated by its parent once it goes on" in job.console
    stop.resume()

    # With nothing stopped, the time-out works as ever.
    job.wait_for_output("dropped\nDataLoader timed out after 0.5 seconds\n")


@pytest.mark.parametrize(
    ("case", "status"), [("pool", 0), ("exit_with_loader", 0), ("lightning", 137)]
)
def test_a_stopped_process_is_ended_only_once_it_goes_on(debug, case, status):
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1"}
    job = debug.launch("terminated.py", args=[case], break_at="held", env=loopback)
    stop = job.next_stop()
    time.sleep(1)
    debug.gate.open()
    job.wait(lambda: " once " in job.console, "a notice")
    time.sleep(3)
    assert stop.evaluate("index") == "1"
    stop.resume()
    assert job.finish() == status
    assert "went on" in job.stdout and "failed:" not in job.console


@pytest.mark.new_libraries
def test_ranks_outlive_each_others_stops_and_move_together(debug):
    launcher = ["--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    job = debug.adapter()
    job.program = "gloo_ranks.py"
    job.request(
        "launch",
        module="torch.distributed.run",
        args=[*launcher, "--local-addr=127.0.0.1", str(PROGRAMS / "gloo_ranks.py")],
        env={"GLOO_SOCKET_IFNAME": "lo"},
    )
    job.configure([{"at": "held", "condition": "rank == 1"}, "together", "last"], filters=[])
    stop = job.next_stop()
    time.sleep(6)
    stop.resume()

    stop = job.next_stop()
    while not any("(waiting)" in name for name in job.threads().values()):
        pass
    assert stop.evaluate("%all rank * 10") == "rank 0  0\nrank 1  10"
    assert stop.evaluate("%all total()") == "rank 0  3\nrank 1  3  (same as rank 0)"
    assert job.console == ""

    lone = job.send("evaluate", expression="total()", frameId=stop.frames[0]["id"], context="repl")
    job.wait_for_output(f"issued a collective on {stop.thread_name} alone")
    (other,) = [id for id, name in job.threads().items() if "(waiting)" in name]
    frame = job.request("stackTrace", threadId=other)["stackFrames"][0]["id"]
    assert job.request("evaluate", expression="total()", frameId=frame)["result"] == "3"
    assert job.response(lone)["result"] == "3"

    waiting = stop.step()
    job.wait_for_output(f"may be waiting for a stopped thread: {waiting.thread_name}")
    assert waiting.evaluate("%continue") == "continued 1 thread"
    stop = job.next_stop()
    assert (stop.reason, stop.mark) == ("step", "after")
    job.wait_for_output(" is under way, and its time-out keeps running during a stop")
    stop.resume()

    # With nothing stopped, a collective that a rank never joins still times out.
    job.wait_for_output("rank 0 timed out")
    assert "rank 0: 3 3" in job.stdout and "rank 1: 3 3" in job.stdout
    assert "gloo:all_reduce timed out after 3 s" in job.console

    debug.gate.open(2)
    stop = job.next_stop()
    time.sleep(1)
    debug.gate.open()
    job.wait_for_output("torchrun will end the others once none of them is stopped")
    assert stop.evaluate("rank") == "1"
    stop.resume()
    assert job.finish() == 1
