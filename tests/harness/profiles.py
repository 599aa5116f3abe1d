"""Runs `dapdbg profile`, and reads what it leaves."""

import json
import re
import signal

#: The rows of a terminal that the report must fit.
SCREEN_ROWS = 40


class Profile:
    """One run of the command."""

    def __init__(self, debug, *words, **options):
        self._path = debug.folder / "profile.json"
        self._path.unlink(missing_ok=True)
        self.process = debug.start(
            *debug.command, "profile", "--json", self._path, *words, **options
        )

    def await_start(self):
        """For a job that was running."""
        self.process.read_until("dapdbg: profiling", self.process.stderr)
        return self

    def finish(self, status=0):
        assert self.process.finish() == status, self.process.err
        self.text = self.process.out
        self.report = json.loads(self._path.read_text())
        self.loaders, self.findings = self.report["loaders"], self.report["findings"]
        return self

    def interrupt(self, status=0):
        self.process.send_signal(signal.SIGINT)
        return self.finish(status)


class Server:
    """tests/programs/forking_server.py, so that many jobs share one slow import."""

    def __init__(self, debug, *modules, **options):
        self._debug = debug
        self._process = debug.listen("forking_server.py", *modules, wait=False, **options)
        self._process.read_until("^ready")

    def run(self, module, function, *arguments, **keywords):
        print(json.dumps([module, function, arguments, keywords]), file=self._process.stdin)
        self._process.stdin.flush()
        said = []
        while not (said and said[-1].startswith("ended with")):
            said.append(self._process.stdout.readline() or "ended with the server")
        if said[-1] != "ended with 0\n":
            self._process.stdin.close()
            raise AssertionError(f"{said}\n{self._process.stderr.read()[-3000:]}")
        return json.loads(re.search("^result: (.*)", "".join(said), re.MULTILINE)[1])

    def profile(self, *order, **keywords):
        """The function's own result is the profile's `result`."""
        profile = Profile(self._debug, self._process.port).await_start()
        profile.result = self.run(*order, **keywords)
        return profile.interrupt()
