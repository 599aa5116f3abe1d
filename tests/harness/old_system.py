"""A machine like a cluster's oldest: glibc 2.28, no compiler, no shell, no network and no root."""

import os
from pathlib import Path

from harness.places import PORTABLE, PROGRAMS
from harness.wheels import PROCESSOR

_NOBODY = 65534
_TOOLCHAIN = PORTABLE / PROCESSOR
_GLIBC = _TOOLCHAIN / f"{PROCESSOR}-conda-linux-gnu/sysroot/lib64"


class OldSystem:
    """It has the test's interpreter, the test programs, a `home`, and the `readable` paths."""

    def __init__(self, debug, *readable):
        self.home = debug.folder / "home"
        self.home.mkdir()
        words = ["bwrap", "--unshare-net", "--proc", "/proc", "--dev", "/dev"]
        for folder in ("/tmp", "/dev/shm"):
            words += ["--perms", "1777", "--tmpfs", folder]
        words += [*_mount(_GLIBC, "/lib"), *_mount(_GLIBC, "/lib64")]
        for name in ("libgcc_s.so.1", "libstdc++.so.6"):  # Every manylinux system has these.
            words += _mount(_TOOLCHAIN / "lib" / name, f"/usr/lib64/{name}")
        for path in (Path(debug.python).parents[1], PROGRAMS, *readable):
            words += _mount(path, path)
        words += [*_mount(self.home, self.home, "--bind"), "--chdir", self.home]
        keeper = debug.start(*words, debug.python, "-uc", "import os; print(os.getpid()); input()")
        pid = keeper.read_until(r"\d+")[0]

        user = ["--user", "--preserve-credentials"]
        if os.geteuid() == 0:
            os.chown(self.home, _NOBODY, _NOBODY)
            user = [f"--setuid={_NOBODY}", f"--setgid={_NOBODY}"]
        #: Put before a command, it runs the command there.
        self.prefix = ["env", f"HOME={self.home}", "nsenter", f"--target={pid}", *user]
        self.prefix += ["--mount", "--net", "--root", "--wd"]


def _mount(source, place, kind="--ro-bind"):
    """Left to itself, bwrap would make the parent folders for their owner alone."""
    parents = [word for parent in reversed(Path(place).parents) for word in ("--dir", parent)]
    return [*parents, kind, source, place]
