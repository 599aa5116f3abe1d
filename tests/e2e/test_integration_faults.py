"""A hook of ours that fails while the job runs."""

import pytest
from harness import PROGRAMS, both_backends

RAY = """
FunctionExecutionInfo = __import__("collections").namedtuple("Info", "function function_name")
class FunctionActorManager:
    def get_execution_info(self, job): return len
"""
PROGRAM = """
import os, sys, types, helpers
from ray._private.function_manager import FunctionActorManager as Manager
if os.fork() == 0:
    print(Manager().get_execution_info(job=1)("abc"), Manager().get_execution_info(1)("ab"))
    print(type(Manager.get_execution_info) is types.FunctionType, flush=True)
    os._exit(0)
os.wait()
helpers.wait_at_gate()
"""


@both_backends
def test_it_is_undone_and_each_later_client_is_told_once_though_its_process_is_gone(debug):
    debug.write("ray/__init__.py", "")
    debug.write("ray/_private/function_manager.py", RAY)
    env = {"PYTHONPATH": str(PROGRAMS)}
    process = debug.listen(debug.write("main.py", PROGRAM), wait=False, env=env)
    debug.gate.await_arrival()
    for _ in range(2):
        job = debug.attach(process)
        assert job.console.count("dapdbg's support for ray failed (AttributeError: ") == 1
        job.request("disconnect")
    debug.gate.open()
    assert (process.finish(), process.out) == (0, "3 2\nTrue\n")
    assert "Error" not in process.err


@pytest.mark.new_libraries
def test_gloo_in_its_debug_mode_is_protected_and_gets_its_time_out_back(debug):
    env = {"TORCH_DISTRIBUTED_DEBUG": "DETAIL", "GLOO_SOCKET_IFNAME": "lo"}
    job = debug.launch("lifted_timeout.py", env=env, break_at="lifted", filters=[])
    stop = job.next_stop()
    assert stop.evaluate("timeout().days") == "20"
    job.request("setExceptionBreakpoints", filters=["nonFinite"])
    stop.resume()

    stop = job.next_stop()
    assert "holds NaN" in stop.event["text"]
    stop.evaluate("torch._C._distributed_c10d._dump_fr_trace_json = None")
    job.wait_for_output("dapdbg's support for torch.distributed failed (TypeError")
    stop.resume()
    assert (job.finish(), job.stdout.splitlines()[-1]) == (0, "0:01:17")
