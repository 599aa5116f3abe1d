"""Joins the debug session from an interpreter that may not have dapdbg installed.

The adapter puts this folder on PYTHONPATH, so any Python that the job starts runs this file. It
keeps to syntax that Python 2 accepts, and then gives way to the sitecustomize that it hid.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]

if "DAPDBG_LINK" not in os.environ:
    pass
elif sys.version_info < (3, 10) or sys.implementation.name != "cpython":
    _is_root = os.environ.pop("DAPDBG_ROOT", None)
    sys.stderr.write("dapdbg: " + sys.executable + " is not supported: it is Python ")
    sys.stderr.write(sys.version.split()[0] + ", and dapdbg needs CPython 3.10 to 3.15.\n")
    if _is_root:
        sys.stderr.flush()
        os._exit(1)
else:
    if "dapdbg" not in sys.modules:
        # By location, since the package's parent folder may hold another interpreter's libraries.
        import _frozen_importlib_external as _machinery

        import _frozen_importlib as _importlib  # isort: skip

        _init = os.path.join(os.path.dirname(_folder), "__init__.py")
        _spec = _machinery.spec_from_file_location("dapdbg", _init)
        assert _spec is not None and _spec.loader is not None
        sys.modules["dapdbg"] = _importlib.module_from_spec(_spec)
        _spec.loader.exec_module(sys.modules["dapdbg"])
    __import__("dapdbg.bootstrap").bootstrap.start()

# If there is no other, `site` expects exactly the ImportError that this raises.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
