"""Drives tests/programs/libraries/server.py, for the tests that walk every integration."""

import json
import sys
import types

from harness.places import ONLY, PROGRAMS

SERVER = PROGRAMS / "libraries" / "server.py"
#: Installed on 3.12 alone.
CLUSTERS = {"dask", "distributed", "ray", "cloudpickle", "tblib"}
#: The integrations of modules that the old libraries do not have.
NEWER = {"torch.accelerator.Graph"} if ONLY else set()
#: Those of scripts/requirements/old-frameworks.txt. The rest are tested in one version only.
OLD = {
    "datasets",
    "jax",
    "joblib",
    "keras",
    "lightning",
    "multiprocess",
    "numba",
    "tensorflow",
    "torch",
    "triton",
}


def group_of(module):
    """Libraries that share a server. A small process forks faster."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return "stdlib"
    if package in CLUSTERS:
        return "clusters"
    if package in ("torch", "torchdata", "webdataset", "triton", "lightning", "lightning_fabric"):
        return "torch"
    return "tensorflow" if package in ("tensorflow", "keras") else "others"


class Libraries:
    def __init__(self, debug, group):
        self._debug = debug
        quiet = {"GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1", "HF_HOME": str(debug.folder)}
        self._log = debug.folder / "server.log"
        with self._log.open("w") as log:
            self._server = debug.start(
                debug.python, SERVER, env=debug.installed | quiet, stderr=log
            )
        self._imports = []
        modules = {
            name: module
            for name, module in self.result("catalogue")
            if group_of(module) == group
            and name not in NEWER
            and (not ONLY or module.partition(".")[0] in OLD)
        }
        self._imports = list(modules.values())
        #: For each integration, the `things` that it needs and the functions that it has `patched`.
        self.declarations = self.result("declarations", list(modules))

    def start(self, job, *arguments):
        order = {"imports": self._imports, "job": job, "arguments": arguments}
        print(json.dumps(order), file=self._server.stdin, flush=True)

    def attach(self, **settings):
        message = self._read()
        assert "port" in message, message["err"][-1500:]
        process = types.SimpleNamespace(port=message["port"], program=SERVER)
        return self._debug.attach(process, **settings)

    def finish(self):
        return types.SimpleNamespace(**self._read())

    def run(self, job, *arguments):
        self.start(job, *arguments)
        return self.finish()

    def result(self, job=None, *arguments):
        ended = self.run(job, *arguments) if job else self.finish()
        assert ended.status == 0, ended.err
        return json.loads(ended.out.splitlines()[-1])

    def _read(self):
        line = self._server.stdout.readline()
        assert line, self._log.read_text()[-3000:]
        return json.loads(line)
