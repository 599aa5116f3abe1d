"""VS Code in a browser: code-server, and the steps that a user takes in it."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

from harness.client import PATIENCE
from playwright.sync_api import expect, sync_playwright

from editors.tools import EDITORS
from editors.workbench import Workbench

SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "workbench.enableExperiments": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "debug.toolBarLocation": "commandCenter",
    # Rows of text in the DOM, which a test can read, in place of a canvas.
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.defaultProfile.linux": "sh",
}

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    # No name resolves, so nothing but the server's own address can be reached.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class CodeServer:
    """An installation with its own settings and extensions, and no marketplace."""

    def __init__(self, debug, environment):
        self._debug = debug
        home = debug.write("code/data/User/settings.json", json.dumps(SETTINGS)).parents[2]
        self.extensions = home / "extensions"
        self._environment = {
            **environment,
            "EXTENSIONS_GALLERY": "{}",
            "VSCODE_CLI": "1",  # Keep this environment; do not read a login shell's.
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / "config"),
            "XDG_DATA_HOME": str(home / "share"),
        }
        # Not bin/code-server: that wrapper splits arguments at spaces and needs node on PATH.
        self._command = [
            EDITORS / "bin/node",
            EDITORS / "share/code-server/out/node/entry.js",
            f"--user-data-dir={home / 'data'}",
            f"--extensions-dir={self.extensions}",
            "--disable-telemetry",
            "--disable-update-check",
        ]

    def install(self, vsix: Path):
        process = self._start(f"--install-extension={vsix}")
        assert process.finish() == 0, process.out + process.err

    @contextmanager
    def open(self, folder: Path, screenshots: Path):
        """Yields a window on the folder. If the test fails, it leaves a screenshot."""
        options = ["--auth=none", "--disable-proxy", "--disable-workspace-trust"]
        server = self._start("--bind-addr=127.0.0.1:0", *options)
        address = server.read_until(r"listening on (http\S+)")[1]

        chromium = shutil.which("chromium")
        assert chromium, "Chromium is missing: run scripts/setup-editors"
        expect.set_options(timeout=PATIENCE * 1000)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.set_default_timeout(PATIENCE * 1000)
            page.goto(f"{address}?{urlencode({'folder': folder}, quote_via=quote)}")
            window = Workbench(page, screenshots)
            try:
                yield window
            except BaseException:
                window.screenshot(f"failure-{self._debug.folder.name}")
                raise

    def _start(self, *options):
        return self._debug.start(*self._command, *options, env=self._environment)
