"""Stands in for debugpy's adapter, which is the only Python adapter that Zed knows how to start."""

import argparse
import os
import signal
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", default="5678")
parser.add_argument("connect", nargs="*", help="`connect HOST: PORT`, when attaching to a port")
options = parser.parse_args()

if options.connect:
    # Zed dials the job itself, but gives up if the process that it started has ended.
    signal.pause()
else:
    address = f"{options.host}:{options.port}"
    os.execv(sys.executable, [sys.executable, "-m", "dapdbg", "--listen", address])
