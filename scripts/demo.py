"""Stops inside a real tf.data map function, and prints the thread, its stack and its locals."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from dapdbg.client.dap import CLOSED, Client

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "tf_data_map.py"
LINE = EXAMPLE.read_text().splitlines().index("    x = x + 1") + 1


def show_stop(client: Client, thread: int) -> None:
    names = {each["id"]: each["name"] for each in client.request("threads")["threads"]}
    print(f"\nStopped on thread {names[thread]!r}")
    frames = client.request("stackTrace", threadId=thread)["stackFrames"]
    for frame in frames[:3]:
        print(f"  at {frame['name']} ({frame['source']['name']}:{frame['line']})")
    scope = client.request("scopes", frameId=frames[0]["id"])["scopes"][0]
    found = client.request("variables", variablesReference=scope["variablesReference"])
    for variable in found["variables"]:
        print(f"  {variable['name']} = {variable['value']}", flush=True)


def hand_over() -> NoReturn:
    """Runs the example again, in the terminal debugger."""
    script = os.path.relpath(EXAMPLE)
    words = ["dapdbg", "-b", f"{script}:{LINE}", script]
    print(f"\nYour turn: try `p x`, `where`, `next`, `continue` and `help`.\n$ {shlex.join(words)}")
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, "-m", *words])


def main() -> int:
    command = [sys.executable, "-m", "dapdbg", "--listen", "0", "--wait-for-client", str(EXAMPLE)]
    print(f"Running {EXAMPLE.name} with a breakpoint on line {LINE}", flush=True)
    job = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert job.stderr is not None
    first_words = job.stderr.readline()
    address = re.search(r"listening on (\S+)", first_words)
    if address is None:
        sys.exit(first_words)

    client = Client.connect(address[1])
    client.initialize()
    client.request("attach")
    client.request("setBreakpoints", source={"path": str(EXAMPLE)}, breakpoints=[{"line": LINE}])
    client.request("configurationDone")
    while (event := client.events.get()) is not CLOSED and event.name != "terminated":
        if event.name == "stopped":
            show_stop(client, event.body["threadId"])
            client.request("continue", threadId=event.body["threadId"])
    client.close()
    errors = job.stderr.read()
    if job.wait() != 0:
        sys.stderr.write(errors)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        hand_over()
    return job.returncode


if __name__ == "__main__":
    sys.exit(main())
