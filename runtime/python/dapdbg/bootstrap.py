"""Joins the session that the environment names, while the interpreter starts."""

import os
import sys

import dapdbg
from dapdbg._base import process

_has_started = False


def start() -> None:
    """Called by dapdbg.pth, twice in a virtual environment, and by boot/sitecustomize.py."""
    global _has_started
    if _has_started or process.is_resource_tracker():
        return
    _has_started = True
    is_invited = "DAPDBG_LINK" in os.environ
    if is_invited:
        _join()
    if os.getenv("DAPDBG_RECORD") and is_invited == ("DAPDBG_LINK" in os.environ):
        _record()


def _record() -> None:
    """A job that cannot be recorded runs all the same."""
    words = [os.path.basename(word) for word in sys.orig_argv[1:3]]
    is_ours = words[:1] == ["dapdbg"] or words == ["-m", "dapdbg"]
    if is_ours or (os.getenv("DAPDBG_SUBPROCESS") == "false" and "DAPDBG_LINK" not in os.environ):
        return
    try:
        from dapdbg._base import job_roots
        from dapdbg._startup import recording
        from dapdbg._state import config

        if not config.is_recording():
            settings = recording.settings_from_environment()
            root = job_roots.root_for("DAPDBG_RECORD")
            recording.start(os.environ["DAPDBG_RECORD"], settings, root)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        if "main interpreter" not in str(error) and "subinterpreters" not in str(error):
            why = _explain(error) if isinstance(error, ImportError) else f"{error}."
            _say(f"{why} Process {os.getpid()} is not recorded.")
            del os.environ["DAPDBG_RECORD"]  # So that its own children do not try again.


def _say(text: str) -> None:
    try:
        os.write(2, os.fsencode(f"dapdbg: {text}\n"))
    except OSError:
        pass


def _join() -> None:
    root = os.environ.pop("DAPDBG_ROOT", None)
    is_child = root is None and _was_started_by_the_job()
    try:
        from dapdbg import _runtime
        from dapdbg._startup import session

        session.join(os.environ["DAPDBG_LINK"], is_root=root is not None)
        if root == "wait":
            _runtime.wait_for_client(True)
        else:
            _wait_while_held()
    except (ImportError, ConnectionError) as error:
        _give_up(error, is_root=root is not None, is_child=is_child)
    except KeyboardInterrupt:
        os._exit(130)  # Here it would end in a fatal error about the site module.


def _was_started_by_the_job() -> bool:
    """As opposed to by the user, with a DAPDBG_LINK that names another host's port."""
    return os.environ["DAPDBG_LINK"][:1] == "@" or "/dapdbg/boot" in os.getenv("PYTHONPATH", "")


def _wait_while_held() -> None:
    """A command has no one first process, so the adapter says which must wait for its client."""
    from dapdbg import _runtime
    from dapdbg._state import config, registry

    def let_go() -> None:
        if not config.option("hold"):
            _runtime.cancel_waits()

    registry.on_config.add(let_go)
    if config.option("hold"):
        # A snippet is how uv, conda and shell scripts ask a question. It is not the job's entry.
        _runtime.wait_for_client(sys.argv[:1] != ["-c"])
    registry.on_config.remove(let_go)


def _give_up(error: Exception, *, is_root: bool, is_child: bool) -> None:
    """A program that was asked to be debugged does not run without. Any other process does."""
    if "main interpreter" in str(error) or "subinterpreters" in str(error):
        return
    why = _explain(error)
    if is_child:
        from dapdbg._base.undebugged import report

        report(f"{why} It runs without the debugger.")
    else:
        outcome = "" if is_root else f" Process {os.getpid()} runs without the debugger."
        _say(why + outcome)
    if is_root:
        os._exit(1)
    if isinstance(error, ConnectionError):
        del os.environ["DAPDBG_LINK"]  # So that its own children do not try again.


def _explain(error: Exception) -> str:
    if isinstance(error, ConnectionError):
        why = str(error).removesuffix(".")
        return f"{sys.executable} cannot reach the adapter at {os.environ['DAPDBG_LINK']}: {why}."
    if sys.version_info >= (3, 16):
        return f"{sys.executable} is not supported: dapdbg needs CPython 3.10 to 3.15."
    version = f"{sys.version_info[0]}.{sys.version_info[1]}{sys.abiflags}"
    remedy = f"Install dapdbg {dapdbg.__version__} into {sys.executable}."
    if getattr(error, "name", None) in ("dapdbg", "dapdbg._runtime"):
        return f"this installation has no runtime for Python {version}. {remedy}"
    return f"cannot load the runtime for Python {version} ({error}). {remedy}"
