"""The first table: how much longer work takes than in the plain run."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from benchmarks.runs import WAYS, Breakpoints, Interpreter, Run

#: Each figure's values, for each way of running.
Samples = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class Case:
    command: str
    #: From each figure that the program reports to the name of its row.
    rows: dict[str, str]
    breakpoints: Breakpoints = field(default_factory=dict)
    needs: str = ""


IDLE = "Listening, no client"
PARKED = "One thread parked, the others working"
MEMORY = "resident megabytes"

CASES = [
    Case("transform.py calls", {"seconds": IDLE}),
    Case(
        "transform.py calls",
        {"seconds": "Calls; the breakpoint is in other code", "megabytes": MEMORY},
    ),
    Case(
        "transform.py calls",
        {"seconds": "In the hot function, on a line that never runs"},
        {"never": {}},
    ),
    Case(
        "transform.py calls",
        {"seconds": "A false condition on the hot line"},
        {"hot": {"condition": "i == -7"}},
    ),
    Case("transform.py exceptions", {"seconds": "Exceptions that user code handles"}),
    Case("transform.py parked", {"seconds": PARKED}, {"park": {}}),
    Case(
        "torch_loader.py",
        {
            "epoch": "A short DataLoader epoch that forks 4 workers",
            "import_torch": "import torch",
            "images": "An image-decoding DataLoader",
        },
        needs="torch",
    ),
    Case(
        "tf_data.py",
        {"import_tensorflow": "import tensorflow", "tf_data": "tf.data with py_function"},
        needs="tensorflow",
    ),
]


def measure(python: Interpreter, repeats: int) -> Samples:
    """The three ways take turns, so that a slow spell of the machine falls on all of them."""
    samples: Samples = defaultdict(lambda: defaultdict(list))
    for case in CASES:
        if case.needs and not python.has(case.needs):
            continue
        for _ in range(repeats):
            for way in WAYS:
                for figure, value in _run(python, way, case).items():
                    if figure in case.rows:
                        samples[case.rows[figure]][way].append(value)
    return samples


def _run(python: Interpreter, way: str, case: Case) -> dict[str, float]:
    is_parked = PARKED in case.rows.values()
    if is_parked and way == "debugpy":
        return {}  # It stops every thread.
    # Under debugpy one round can take as long as twenty of the others.
    command = f"{case.command} {3 if way == 'debugpy' else 40}"
    with Run(python, way, command, case.breakpoints, IDLE in case.rows.values()) as run:
        if is_parked:
            run.figures()
            if way != "plain":
                client, thread = run.editor.next_stop()
            run.go_on()
        figures = run.figures()
        if is_parked and way != "plain":
            client.request("continue", threadId=thread)
        run.attach()
        run.go_on()
    return figures
