"""Joins the debug session from an interpreter that may not have dapdbg installed.

The adapter puts this folder on PYTHONPATH, so any Python that the job starts runs this file. It
keeps to syntax that Python 2 accepts, and then gives way to the sitecustomize that it hid.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
_is_supported = sys.version_info >= (3, 10) and sys.implementation.name == "cpython"

if "DAPDBG_LINK" not in os.environ and not (_is_supported and os.getenv("DAPDBG_RECORD")):
    pass
elif not _is_supported:
    _why = sys.executable + " is not supported: it is Python " + sys.version.split()[0]
    _why += ", and dapdbg needs CPython 3.10 to 3.15."
    if os.environ.pop("DAPDBG_ROOT", None):
        sys.stderr.write("dapdbg: " + _why + "\n")
        sys.stderr.flush()
        os._exit(1)
    # Not imported, since the rest of the package needs a newer Python.
    _undebugged = type(sys)("undebugged")
    with open(os.path.join(os.path.dirname(_folder), "_base", "undebugged.py"), "rb") as _file:
        exec(_file.read(), vars(_undebugged))
    _undebugged.report(_why + " It runs without the debugger.")
else:
    __import__("dapdbg.bootstrap").bootstrap.start()  # By way of dapdbg.py, in this folder.

sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]

# If there is no other, `site` expects exactly the ImportError that this raises.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
