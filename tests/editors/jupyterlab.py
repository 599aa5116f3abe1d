"""JupyterLab in a browser, and the steps that a user takes in it."""

import json
import re
import shutil
import uuid
from contextlib import contextmanager

from harness.client import PATIENCE
from harness.jupyter import install_kernel, jupyter_home, jupyter_python
from playwright.sync_api import expect, sync_playwright

from editors.code_server import CHROMIUM_FLAGS

#: Nothing may look for updates, news or extensions.
FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def write_notebook(debug, name, cells):
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": {"name": "dapdbg", "display_name": "Python 3 (dapdbg)"}},
        "cells": [{**empty, "id": f"c{at}", "source": code} for at, code in enumerate(cells)],
    }
    return debug.write(name, json.dumps(notebook))


@contextmanager
def open_notebook(debug, path, screenshots):
    """Yields a window on the notebook. If the test fails, it leaves a screenshot."""
    install_kernel(debug, "newest")
    for name, values in SETTINGS.items():
        file = f"jupyter/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        debug.write(file, json.dumps(values))
    token = uuid.uuid4().hex
    server = debug.start(
        *(jupyter_python("newest"), "-m", "jupyterlab", *FLAGS),
        env={**jupyter_home(debug), "JUPYTER_TOKEN": token},
        cwd=path.parent,
    )
    address = server.read_until(r"(http://127.0.0.1:[1-9]\d*)/lab", server.stderr)[1]

    chromium = shutil.which("chromium")
    assert chromium, "Chromium is missing: run scripts/setup-editors"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{address}/lab/tree/{path.name}?token={token}")
        window = Lab(page, screenshots)
        try:
            window.expect_idle()
            yield window
        except BaseException:
            window.screenshot(f"failure-{debug.folder.name}")
            raise
        finally:
            server.terminate()  # It ends its kernels, which are in sessions of their own.
            server.finish()
            print(server.err)


class Lab:
    def __init__(self, page, screenshots):
        self.page = page
        self._screenshots = screenshots
        self.frames = page.locator(".jp-DebuggerCallstackFrame")
        self.breakpoints = page.locator(".jp-DebuggerBreakpoint")

    def screenshot(self, name):
        self.page.mouse.move(0, 0)
        self.page.screenshot(path=self._screenshots / f"{name}.png")

    def command(self, name):
        """For one that a menu has."""
        self.page.evaluate("name => { void jupyterapp.commands.execute(name) }", name)

    def cell(self, number):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(number)

    def output(self, number):
        return self.cell(number).locator(".jp-OutputArea")

    def expect_idle(self):
        expect(self.page.locator("#jp-main-statusbar")).to_contain_text("(dapdbg) | Idle")

    def turn_on_debugger(self):
        self.page.locator(".jp-DebuggerBugButton[aria-disabled=false]").click()
        expect(self.cell(0).locator("div.cm-breakpoint-gutter")).to_be_visible()

    def line(self, number, text):
        return self.cell(number).locator(".cm-line", has_text=text)

    def click_gutter(self, number, text):
        self.line(number, text).scroll_into_view_if_needed()
        gutter = self.cell(number).locator("div.cm-breakpoint-gutter").bounding_box()
        line = self.line(number, text).bounding_box()
        self.page.mouse.click(gutter["x"] + gutter["width"] / 2, line["y"] + line["height"] / 2)

    def run(self, number):
        self.cell(number).locator(".cm-line").first.click()
        self.run_current()

    def run_current(self):
        """A traceback shows before its cell has ended, and until then Jupyter cancels the next."""
        expect(self.page.locator(".jp-InputPrompt", has_text="[*]")).to_have_count(0)
        self.page.keyboard.press("Control+Enter")

    def answer(self, line):
        """At a running cell's prompt."""
        prompt = self.page.locator(".jp-Stdin-input:focus")
        prompt.fill(line)
        prompt.press("Enter")

    def expect_finished(self, number, count):
        expect(self.cell(number).locator(".jp-InputPrompt")).to_have_text(f"[{count}]:")

    def expect_stop_at(self, text):
        expect(self.page.locator(".jp-Notebook .jp-DebuggerEditor-highlight")).to_contain_text(text)

    def press(self, name):
        """A button of the Callstack panel."""
        self.page.locator(f"#jp-debugger-sidebar jp-button[data-command='debugger:{name}']").click()

    def widen_debugger(self):
        self.command("application:toggle-left-area")
        expect(self.page.locator("#jp-left-stack")).to_be_hidden()
        panel = self.page.locator("#jp-right-stack").bounding_box()
        self.page.mouse.move(panel["x"] - 1, 400)
        self.page.mouse.down()
        self.page.mouse.move(panel["x"] - 220, 400, steps=4)
        self.page.mouse.up()

    def toggle_sections(self, *titles):
        for title in titles:
            self.page.locator(
                "#jp-debugger-sidebar .lm-AccordionPanel-titleLabel", has_text=title
            ).click()

    def variable(self, name):
        label = self.page.locator(".jp-DebuggerVariables-name", has_text=re.compile(f"^{name}$"))
        return label.locator("xpath=following-sibling::span[1]")

    def choose_scope(self, name):
        self.page.locator("#jp-debugger-sidebar select").select_option(name)
