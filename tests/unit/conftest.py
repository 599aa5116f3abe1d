"""These tests call the package's own functions, in pytest's interpreter, with no session."""

import sys

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
