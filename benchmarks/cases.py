"""The work that is timed, and what it may cost."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """A program, and what the client does about it. Cases that share a job share its processes."""

    command: str
    #: The mark of a line that has a breakpoint. There is always one in other code too.
    mark: str = ""
    condition: str = ""
    needs: str = ""
    has_client: bool = True
    #: None for work that can be done only once, which all the ways then do at the same time.
    rounds: int | None = 12


@dataclass(frozen=True)
class Case:
    name: str
    job: Job
    work: str
    #: With a client attached, on 3.12 and later, and before 3.12.
    targets: tuple[float, float]
    #: While recording, and while profiling. Only loaders are timed in those ways.
    observed_targets: tuple[float, float] | None = None


CALLS = Job("transform.py")
PARKED = Job("transform.py park", "park")
LOADERS = Job("torch_loader.py", needs="torch")
TRAINING = Job("training.py", needs="transformers", rounds=8)

QUICK, SLOW = (1.02, 1.05), (1.02, 1.03)

ELSEWHERE = Case("Calls; the breakpoint is in other code", CALLS, "calls", (1.03, 1.10))
CASES = [
    Case("Listening, no client", Job("transform.py", has_client=False), "calls", (1.01, 1.01)),
    ELSEWHERE,
    Case(
        "In the hot function, on a line that never runs",
        Job("transform.py", "never"),
        "calls",
        (1.05, 1.50),
    ),
    Case(
        "A false condition on the hot line",
        Job("transform.py", "hot", "i == -7"),
        "calls",
        (1.25, 1.70),
    ),
    Case("Exceptions that user code handles", CALLS, "exceptions", (1.10, 1.10)),
    Case("One thread parked, the others working", PARKED, "calls", (1.03, 1.10)),
    Case(
        "A never-run line in a text transform", Job("text.py", "never"), "transform", (1.05, 1.50)
    ),
    Case(
        "`len(words) > 50 and i % 2 == 0` on its hot line",
        Job("text.py", "hot", "len(words) > 50 and i % 2 == 0"),
        "transform",
        (1.35, 1.70),
    ),
    Case(
        "A never-run line in a hot generator",
        Job("text.py", "never in the generator"),
        "stream",
        (1.05, 1.50),
    ),
    Case("A tabular DataLoader", LOADERS, "table", (1.05, 1.10), QUICK),
    Case(
        "The same, with `pipeline.sample == -7`",
        Job("torch_loader.py", "row", "pipeline.sample == -7", needs="torch"),
        "table",
        (1.25, 1.70),
    ),
    Case("Quick samples from 2 workers", LOADERS, "workers", (1.05, 1.10), QUICK),
    Case("Quick samples in a stream", LOADERS, "stream", (1.05, 1.10), QUICK),
    Case("Quick tasks in a process pool", Job("pool.py"), "tasks", (1.05, 1.10), QUICK),
    Case("A short epoch that forks 4 workers", LOADERS, "forks", (1.05, 1.05), QUICK),
    Case("An image-decoding DataLoader", LOADERS, "images", (1.03, 1.05), SLOW),
    Case("torchvision transforms over JPEGs", TRAINING, "photos", (1.03, 1.05), SLOW),
    Case("`Trainer` on a small BERT", TRAINING, "trainer", (1.03, 1.05), SLOW),
    Case(
        "tf.data with `py_function`",
        Job("tf_data.py", needs="tensorflow"),
        "epoch",
        (1.03, 1.05),
        SLOW,
    ),
    Case("`import torch`", Job("imports.py", needs="torch", rounds=None), "torch", (1.05, 1.10)),
    Case(
        "`import tensorflow`",
        Job("imports.py", needs="tensorflow", rounds=None),
        "tensorflow",
        (1.05, 1.10),
    ),
]
