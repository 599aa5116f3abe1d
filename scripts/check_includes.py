"""Checks that C and C++ files include only what their layer may, and never in a cycle.

Usage: check_includes.py [ROOT]
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

#: Each folder, and those that it builds on. It may include them and whatever they may. A row names
#: only rows above it, so the layers have no cycle.
LAYERS = {
    "protocol/framing": [],
    "protocol/link": ["protocol/framing"],
    "protocol/pydevd": ["protocol/framing"],
    "protocol/recording": ["protocol/link"],
    "adapter/core": ["protocol/link"],
    "adapter/os": ["protocol/link"],
    "adapter/recorder": ["adapter/core", "adapter/os", "protocol/recording"],
    "adapter/postmortem": ["adapter/core", "protocol/recording"],
    "adapter/link": ["adapter/recorder"],
    "adapter/inject": ["adapter/os"],
    "adapter/inject/x86_64": ["adapter/inject"],
    "adapter/launch": ["adapter/inject"],
    "adapter/dap": ["adapter/launch", "adapter/link", "adapter/postmortem"],
    "adapter/pydevd": ["adapter/core", "adapter/os", "protocol/pydevd"],
    "adapter/cli": ["adapter/dap", "adapter/pydevd"],
    "runtime/os": ["protocol/link"],
    "runtime/native": ["runtime/os"],
    "runtime/engine": ["runtime/os"],
    "runtime/link": ["runtime/engine"],
    "runtime/cpython/capi": ["runtime/engine"],
    "runtime/cpython/state": ["runtime/cpython/capi", "runtime/link"],
    "runtime/cpython/sampler": ["runtime/cpython/state", "runtime/native"],
    "runtime/cpython/profiler": ["runtime/cpython/sampler"],
    "runtime/cpython/crash": ["runtime/cpython/sampler"],
    "runtime/cpython/stops": ["runtime/cpython/sampler"],
    "runtime/cpython/hooks": ["runtime/cpython/stops"],
    "runtime/cpython/hooks/monitoring": ["runtime/cpython/hooks"],
    "runtime/cpython/hooks/tracing": ["runtime/cpython/hooks"],
    "runtime/cpython/intercepts": ["runtime/cpython/stops"],
    "runtime/cpython/module": [
        "runtime/cpython/crash",
        "runtime/cpython/hooks",
        "runtime/cpython/intercepts",
        "runtime/cpython/profiler",
    ],
}
#: Here a session dispatches to handlers that take the session, so only headers must have no cycle.
MUTUAL = {"adapter/dap"}
TREES = ("protocol", "adapter", "runtime")
SUFFIXES = (".c", ".cpp", ".h", ".hpp")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')

Includes = dict[Path, list[tuple[int, Path]]]


def read_includes(root: Path) -> Includes:
    """For each file, the line and name of each include of ours, however it is bracketed."""
    files = [each for tree in TREES for each in (root / tree).rglob("*") if each.suffix in SUFFIXES]
    return {
        file.relative_to(root): [
            (number, Path(found[2]))
            for number, line in enumerate(file.read_text("utf-8").splitlines(), 1)
            if (found := INCLUDE.match(line)) and (found[1] == '"' or (root / found[2]).is_file())
        ]
        for file in sorted(files)
    }


def check_layers(includes: Includes) -> Iterator[str]:
    allowed: dict[str, set[str]] = {}
    for folder, bases in LAYERS.items():
        allowed[folder] = {folder}.union(*(allowed[base] for base in bases))
    for file, included in includes.items():
        folder = str(file.parent)
        if folder not in allowed:
            yield f"{file}: {folder} is in no layer. Add it to LAYERS in scripts/check_includes.py."
            continue
        for line, header in included:
            if header not in includes:
                yield f"{file}:{line}: name {header} by its path from the repository's root."
            elif str(header.parent) not in allowed[folder]:
                yield f"{file}:{line}: {folder} may not include {header}."


def unit_of(file: Path) -> Path:
    """A header and the source of the same name count as one."""
    return file if str(file.parent) in MUTUAL else file.with_suffix("")


def check_cycles(includes: Includes) -> Iterator[str]:
    graph: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
    for file, included in includes.items():
        unit = unit_of(file)
        graph.add(unit, *sorted({unit_of(header) for _, header in included} - {unit}))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        yield "These include each other: " + " -> ".join(map(str, reversed(error.args[1])))


def main() -> int:
    includes = read_includes(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1])
    faults = [*check_layers(includes), *check_cycles(includes)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
