"""The `dapdbg` command, which hands over to the native adapter."""

import os
import sys

from dapdbg._base.process import ADAPTER


def main() -> None:
    os.execve(ADAPTER, ["dapdbg", *sys.argv[1:]], {**os.environ, "DAPDBG_PYTHON": sys.executable})


if __name__ == "__main__":
    main()
