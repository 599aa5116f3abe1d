"""`dapdbg kernel install`, which registers the kernel with Jupyter."""

from __future__ import annotations

import argparse
import os
import site
import sys
import tempfile

from dapdbg._base import process
from dapdbg.client.exits import reporting_errors
from dapdbg.client.session import CommandError

_KERNEL_CLASS = "--IPKernelApp.kernel_class=dapdbg.notebook.kernel.Kernel"


@reporting_errors
def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="dapdbg kernel",
        description="Registers a Jupyter kernel that runs this Python, and debugs with dapdbg.",
    )
    parser.add_argument("action", choices=["install"])
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="for this user, which is the default")
    place.add_argument("--sys-prefix", action="store_true", help="in this Python's environment")
    place.add_argument(
        "--prefix", metavar="FOLDER", help="in another environment, such as Jupyter's"
    )
    parser.add_argument("--name", default="dapdbg", help="to keep one for each environment")
    options = parser.parse_args(arguments)
    folder = _install(options.name, sys.prefix if options.sys_prefix else options.prefix)
    print(f"Installed the kernel {os.path.basename(folder)} in {folder}")
    return 0


def _install(name: str, prefix: str | None) -> str:
    try:
        from ipykernel import kernelspec, version_info
        from jupyter_client.kernelspec import KernelSpecManager
    except ImportError as error:
        raise CommandError(
            f"the kernel needs ipykernel ({error}). "
            f"Run `{sys.executable} -m pip install ipykernel`."
        ) from None
    if version_info < (6, 29):
        raise CommandError(
            f"the kernel needs ipykernel 6.29 or later, and {sys.executable} has "
            f"{version_info[0]}.{version_info[1]}."
        )
    overrides = {
        "display_name": f"Python 3 ({name})",
        # A signal's handler would wait for the main thread, which may wait for a stopped one.
        "interrupt_mode": "message",
        "env": _environment(),
    }
    try:
        with tempfile.TemporaryDirectory() as scratch:
            written = kernelspec.write_kernel_spec(f"{scratch}/spec", overrides, [_KERNEL_CLASS])
            return str(
                KernelSpecManager().install_kernel_spec(written, name, not prefix, prefix=prefix)
            )
    except (OSError, ValueError) as error:
        raise CommandError(f"cannot install the kernel: {error}") from None


def _environment() -> dict[str, str]:
    # ipykernel imports debugpy, which would warn of frozen modules.
    variables = {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}
    home = os.path.dirname(process.PACKAGE)
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    if os.path.realpath(home) not in map(os.path.realpath, installed):
        variables["PYTHONPATH"] = home
    return variables
