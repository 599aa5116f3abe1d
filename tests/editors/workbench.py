"""One VS Code window, driven by the keyboard and the mouse."""

import contextlib
import re
import time
from pathlib import Path

from harness.client import PATIENCE
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import Locator, Page, expect


class Workbench:
    def __init__(self, page: Page, screenshots: Path):
        self.page = page
        self._screenshots = screenshots
        self.editor = page.locator(".editor-instance .monaco-editor").first
        self.terminal = page.locator(".terminal-wrapper.active .xterm-rows")
        self.call_stack = page.locator(".debug-call-stack")
        self.dialog = page.locator(".monaco-dialog-box")
        self.debug_console = page.locator(".repl .repl-tree")
        self.exception = page.locator(".exception-widget")
        self.inline_values = self.editor.locator(".debug-inline-value")
        self._quick_input = page.locator(".quick-input-widget")

    def screenshot(self, name: str):
        self.page.screenshot(path=self._screenshots / f"{name}.png")

    def screenshot_for_docs(self, name: str):
        """Without tooltips, or the terminal and the paths in it."""
        self.run("View: Toggle Panel Visibility")
        self.page.mouse.move(0, 0)
        expect(self.terminal).to_be_hidden()
        self.screenshot(name)
        self.run("View: Toggle Panel Visibility")

    def open(self, name: str):
        self.page.get_by_role("treeitem", name=name).click()
        expect(self.page.locator(".tab.active")).to_contain_text(name)
        # Until the extensions are registered, the file is plain text and takes no breakpoint.
        expect(self.page.locator("[id='status.editor.mode']")).to_have_text("Python")

    def press(self, key: str):
        self.page.keyboard.press(key)

    def fill(self, title: str, text: str):
        """Types into the quick pick or input box, once the one with this title is open."""
        expect(self._quick_input).to_contain_text(title)
        self._quick_input.locator("input[type=text]").fill(text)

    def pick(self, label: str):
        self._quick_input.locator(".monaco-list-row", has_text=label).first.click()

    def run(self, name: str, prefix: str = ">"):
        """Runs a command or, with the prefix `debug `, a debug configuration."""
        self.press("F1")
        self.fill("", prefix + name)
        self.pick(name)

    def collapse(self, *sections: str):
        """Makes room in the side bar, whose lists hold only the rows that are in sight."""
        for section in sections:
            self.page.locator(".pane-header .title", has_text=section).first.click()

    def await_debugger(self, line: int = 1):
        """Until the gutter offers a breakpoint, some time after it shows, F5 starts nothing."""
        hint = self.editor.locator(".codicon-debug-hint")
        deadline = time.monotonic() + PATIENCE
        while not hint.count():
            assert time.monotonic() < deadline, "the gutter offers no breakpoint"
            self._line_number(line).hover()
            number = self._line_number(line).bounding_box()
            self.page.mouse.move(number["x"] - 9, number["y"] + number["height"] / 2)
            with contextlib.suppress(AssertionError):
                expect(hint).to_have_count(1, timeout=1000)

    def await_adapters_source(self):
        """VS Code can show such a source only once it has been idle after starting."""
        again = self.page.get_by_role("button", name="Try Again")
        mark = self.page.locator(".debug-top-stack-frame-line")
        deadline = time.monotonic() + PATIENCE
        while not mark.count():
            assert time.monotonic() < deadline, "the source does not open"
            with contextlib.suppress(PlaywrightError):
                again.click(timeout=1000)

    def click_gutter(self, line: int):
        self.await_debugger(line)
        self.page.mouse.down()
        self.page.mouse.up()
        expect(self.editor.locator(".codicon-debug-breakpoint")).to_have_count(1)

    def expect_stop_at(self, line: int):
        """Waits until the editor marks the line as the selected thread's next one."""
        self.page.wait_for_function(
            """line => {
                const mark = document.querySelector(".debug-top-stack-frame-line");
                const number = [...document.querySelectorAll(".editor-instance .line-numbers")]
                    .find(element => element.textContent === String(line));
                const top = element => element?.getBoundingClientRect().top;
                return mark && Math.abs(top(mark) - top(number)) < 2;
            }""",
            arg=line,
            polling=100,
        )

    def expect_session_end(self):
        expect(self.page.locator(".statusbar.debugging")).to_have_count(0)

    def variable(self, name: str) -> Locator:
        """The variable's value in the Variables view."""
        label = self.page.locator(".name", has_text=re.compile(rf"^{re.escape(name)}\s*=?\s*$"))
        return self.page.locator(".debug-variables .expression", has=label).locator(".value").first

    def set_value(self, name: str, expression: str):
        self.variable(name).dblclick(position={"x": 4, "y": 8})
        self.page.locator(".debug-variables input").fill(expression)
        self.press("Enter")

    def tool(self, title: str) -> Locator:
        """A button of the debug tool bar."""
        return self.page.get_by_role("button", name=title).filter(visible=True)

    def link(self, title: str) -> Locator:
        """One of the links above a line of code."""
        return self.page.locator(".codelens-decoration a", has_text=title)

    def enable_filter(self, label: str):
        row = self.page.locator(".debug-breakpoints .breakpoint", has_text=label)
        row.locator("input[type=checkbox], .monaco-checkbox").click()

    def view_as_image(self, name: str):
        self.variable(name).click(button="right", position={"x": 4, "y": 8})
        item = self.page.get_by_role("menuitem", name="View as Image")
        # Not a click, which a menu ignores for a moment after it opens.
        item.hover()
        self.press("Enter")

    def webview(self):
        return (
            self.page.locator("iframe.webview")
            .last.content_frame.locator("#active-frame")
            .content_frame
        )

    def focus_webview(self):
        """Its page takes the focus some time after its tab does, even from a quick pick."""
        self.page.locator(".tab.active").last.click()
        self.webview().locator("body").evaluate("""async () => {
            while (!document.hasFocus()) await new Promise(requestAnimationFrame);
        }""")

    def _line_number(self, line: int) -> Locator:
        return self.editor.locator(".line-numbers").get_by_text(str(line), exact=True)
