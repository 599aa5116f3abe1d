"""The `dapdbg` command, which hands over to the native adapter."""

import os
import sys

from dapdbg._base import inheritance
from dapdbg._base.process import ADAPTER


def main() -> None:
    inheritance.restore_signals()
    environment = {**inheritance.environment(), "DAPDBG_PYTHON": sys.executable}
    os.execve(ADAPTER, ["dapdbg", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
