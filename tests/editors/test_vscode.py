"""The packaged extension in VS Code. Each test leaves its screenshots in the build folder."""

import json
import os
import platform
import re
import zipfile
from pathlib import Path

from harness import BUILD, EXAMPLES, PROGRAMS, interpreter, line_of
from harness.places import PACKAGE
from playwright.sync_api import expect

from editors.code_server import CodeServer
from editors.tools import VSIX, activated

SCREENSHOTS = BUILD / "screenshots"


def vscode(debug, environment):
    server = CodeServer(debug, environment)
    server.install(VSIX)
    return server


def copy_to_project(debug, path):
    return debug.write(f"pipeline é/{path.name}", path.read_text())


def line_with(path, text):
    lines = path.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.strip().startswith(text))


def test_f5_stops_in_a_tf_data_map_function(debug):
    script = copy_to_project(debug, EXAMPLES / "tf_data_map.py")
    line = line_with(script, "x = x + 1")

    def value(number):
        return re.compile(rf"int32\[\].*\b{number}\b")

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.click_gutter(line)
        window.press("F5")
        window.expect_stop_at(line)
        window.collapse("Watch")
        expect(window.variable("x")).to_have_text(value(1))
        expect(window.inline_values.last).to_have_text(value(1))

        window.press("F10")
        window.expect_stop_at(line + 1)
        expect(window.variable("x")).to_have_text(value(2))

        for element in (2, 3):
            window.press("F5")
            window.expect_stop_at(line)
            expect(window.variable("x")).to_have_text(value(element))
        expect(window.inline_values.last).to_have_text(value(3))
        window.screenshot_for_docs("tf-data")

        window.press("F5")
        window.expect_session_end()
        expect(window.terminal).to_contain_text(re.compile(r"2\s*3\s*4"))


def test_steps_in_one_worker_while_another_waits_and_shows_its_batch(debug):
    script = copy_to_project(debug, EXAMPLES / "dataloader_collate.py")
    line = line_with(script, "images = ")

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.click_gutter(line)
        window.press("F5")
        window.expect_stop_at(line)
        window.collapse("Watch", "Breakpoints")
        window.screenshot("call-stack")
        expect(window.call_stack).to_contain_text("(waiting)")

        # The waiting worker is on `line`, and has no `images` yet.
        window.press("F10")
        window.expect_stop_at(line + 1)
        expect(window.variable("images")).to_contain_text("float32[2, 3, 32, 32]")
        window.press("F10")
        window.expect_stop_at(line + 2)
        expect(window.variable("labels")).to_be_visible()
        expect(window.call_stack).to_contain_text("(waiting)")

        window.view_as_image("images")
        check_image_panel(window)

        window.run("Remove All Breakpoints")
        window.press("F5")
        window.expect_session_end()


def check_image_panel(window):
    panel = window.webview()
    expect(panel.locator("#summary")).to_have_text("float32[2, 3, 32, 32] min 0 max 1")
    expect(panel.locator("canvas")).to_have_count(2)
    expect(panel.locator("#histogram div")).to_have_count(64)
    window.screenshot_for_docs("dataloader")
    panel.locator("#layout").select_option("NHWC")
    expect(panel.locator("canvas")).to_have_count(64)

    # From a panel, the column beside it would be a third.
    window.focus_webview()
    window.view_as_image("labels")
    expect(window.webview().locator("#error")).to_contain_text("shape [2] is not an image")
    expect(window.page.locator(".editor-group-container")).to_have_count(2)

    def view(expression):
        window.editor.click(position={"x": 300, "y": 8})
        window.run("dapdbg: View as Image")
        window.fill("View as Image", expression)
        window.press("Enter")
        expect(window.webview().locator("#expression")).to_have_text(expression)
        return window.webview()

    panel = view("torch.tensor([[0.2, torch.nan]])")
    expect(panel.locator("#nan")).to_have_text("1 NaN")
    colours = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 2, 1).data]"
    assert panel.locator("canvas").evaluate(colours) == [51, 51, 51, 255, 255, 0, 255, 255]

    markup = "<img src=x onerror=document.body.remove()>"
    panel = view(f"type('{markup}', (), {{}})()")
    expect(panel.locator("#error")).to_contain_text(f"{markup} is not an array")
    expect(panel.locator("img")).to_have_count(0)
    assert not panel.locator("body").evaluate("""body => {
        body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }));
        return window.ran;
    }"""), "the content policy lets an inline script run"


BATCHES = """\
import os, sys
import numpy as np
images = np.random.default_rng(0).random((150, 3, 8, 8))
images[100, 0, 2, 3] = np.nan
print(os.environ["OUT"], *map(os.path.basename, sys.path[1:4]))
sys.stdin.readline()
"""


def test_an_image_follows_its_value_and_a_launch_its_settings(debug):
    script = debug.write("project/batches.py", BATCHES)
    debug.write("project/dev.env", "OUT=${ROOT}/out\nPYTHONPATH=/from-file\n")
    settings = {"python.envFile": "${workspaceFolder}/dev.env"}
    debug.write("project/.vscode/settings.json", json.dumps(settings))
    launch = {"name": "Launch", "type": "dapdbg", "request": "launch", "program": "${file}"}
    launch["env"] = {"ROOT": "/data", "PYTHONPATH": "/from-env"}
    debug.write("project/.vscode/launch.json", json.dumps({"configurations": [launch]}))

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.click_gutter(5)
        window.press("F5")
        window.expect_stop_at(5)
        expect(window.tool("Fetch Batch Again")).to_have_count(0)
        window.view_as_image("images")
        panel = window.webview()
        expect(panel.locator("#page")).to_have_text("0–63 of 150")
        expect(panel.locator("#nan")).to_have_text("1 NaN")
        panel.get_by_text("Go to tile 100").click()
        expect(panel.locator(".flagged")).to_have_text("100")
        window.screenshot("image-pages")
        panel.get_by_label("Next page").click()
        expect(panel.locator("figcaption")).to_have_text([str(tile) for tile in range(128, 150)])

        fitted = panel.locator("canvas").first.evaluate("canvas => canvas.clientWidth")
        panel.get_by_label("Zoom in").click()
        expect(panel.locator("canvas").first).to_have_js_property("clientWidth", 2 * fitted)

        window.set_value("images", "np.eye(5)")
        expect(panel.locator("#summary")).to_have_text("float64[5, 5] min 0 max 1")
        expect(panel.locator("#stale")).to_be_hidden()

        window.press("F5")
        expect(panel.locator("#stale")).to_contain_text("The thread has run on")
        expect(window.terminal).to_contain_text(
            re.compile(r"/data/out\sfrom-file\sfrom-env\spython")
        )
        window.terminal.click(force=True)
        window.press("Enter")
        expect(panel.locator("#stale")).to_contain_text("The session has ended")
        window.screenshot("image-stale")


def test_a_ragged_sample_explains_itself_and_can_be_left_out(debug):
    script = copy_to_project(debug, EXAMPLES / "ragged_sample.py")
    message = "sample 17 has shape (3, 9)"

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.await_debugger()
        window.press("F5")
        expect(window.link("Leave out sample 17")).to_be_in_viewport()
        expect(window.exception.get_by_text(message).first).to_be_in_viewport()
        window.screenshot("ragged-sample")

        window.run("Debug Console: Focus on Debug Console View")
        expect(window.debug_console.get_by_text(message)).to_have_count(1)
        window.screenshot("ragged-sample-console")
        window.tool("Fetch Batch Again").click()
        # The first message has scrolled out of the page by then, so the two cannot be counted.
        again = re.compile(r"comes\safter.*sample\s17\shas\sshape\s\(3,\s9\)", re.DOTALL)
        expect(window.debug_console).to_contain_text(again)
        window.tool("Leave Sample Out").click()
        # In the next epoch it comes first in its batch, so PyTorch fails in another way.
        expect(window.exception).to_contain_text("Trying to resize storage")
        window.link("Leave out sample 17").click()
        window.expect_session_end()
        window.run("Terminal: Focus on Terminal View")
        expect(window.terminal).to_contain_text(re.compile(r"trained\sfor\s18\ssteps"))


def test_the_nan_filter_shows_its_message_and_the_value(debug):
    script = copy_to_project(debug, EXAMPLES / "bad_data.py")
    line = line_with(script, "loader = ")

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.click_gutter(line)
        window.press("F5")
        window.expect_stop_at(line)
        window.enable_filter("NaN or Inf")
        window.press("F5")
        expect(window.link("Fetch the batch again")).to_be_visible()
        expect(window.exception.get_by_text("['values'] holds NaN").first).to_be_in_viewport()
        window.screenshot("nan-filter")
        expect(window.variable("result")).to_contain_text("'values': float32[3]")
        window.run("Debug Console: Focus on Debug Console View")
        expect(window.debug_console).to_contain_text("Restart Frame")
        window.screenshot("nan-filter-console")
        window.press("Shift+F5")
        window.expect_session_end()


def test_a_recording_opens_without_its_source_or_its_libraries(debug):
    script = debug.write("project/train.py", (PROGRAMS / "bad_crop.py").read_text())
    line = line_of(script, "crop")
    job = debug.start(*debug.command, "record", "--to", "night", script, cwd=script.parent)
    assert job.finish() == 1
    script.unlink()
    debug.write("project/notes.py", "")
    debug.python = debug.environment["DAPDBG_PYTHON"] = interpreter("3.14")

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open("notes.py")
        window.await_debugger()
        window.run("dapdbg: Open Recording")
        window.pick("night/train-")
        window.await_adapters_source()
        window.expect_stop_at(line)
        expect(window.exception).to_contain_text("RuntimeError")
        expect(window.debug_console).to_contain_text("on sample 7321")
        window.collapse("Watch", "Breakpoints")
        expect(window.variable("size")).to_have_text("24")

        window.view_as_image("image")
        panel = window.webview()
        expect(panel.locator("#summary")).to_have_text("float32[3, 20, 32] min 0 max 1")
        corner = "canvas => [...canvas.getContext('2d').getImageData(31, 0, 1, 1).data]"
        assert panel.locator("canvas").evaluate(corner) == [0, 255, 255, 255]
        window.screenshot("recording")

        window.tool("Continue").first.click()
        expect(window.debug_console).to_contain_text("a recording does not run")
        expect(window.variable("size")).to_have_text("24")
        window.press("Shift+F5")
        window.expect_session_end()


def test_installs_into_the_selected_interpreter_and_attaches(debug):
    script = copy_to_project(debug, PROGRAMS / "four_workers.py")
    line = line_of(script, "sample")
    bare = debug.folder / "bare environment"
    assert debug.start(debug.python, "-m", "venv", bare).finish() == 0
    job = debug.listen(script)
    configurations = [
        {"name": "Launch", "request": "launch", "program": "${file}"},
        {"name": "Attach", "request": "attach", "connect": {"port": str(job.port)}},
    ]
    launch_json = {"configurations": [{"type": "dapdbg", **each} for each in configurations]}
    debug.write(script.parent / ".vscode/launch.json", json.dumps(launch_json))

    server = vscode(debug, {})
    server.install(python_extension_stand_in(debug.folder, selected=bare / "bin/python"))
    (installed,) = server.extensions.glob("dapdbg.dapdbg-*")
    pack_wheel(installed / "out/wheels")

    with server.open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.click_gutter(line)
        window.press("F5")
        expect(window.dialog).to_contain_text(str(bare))
        window.screenshot("install")
        window.dialog.get_by_role("button", name="Install").click()
        window.expect_stop_at(line)
        assert list(bare.glob("lib/*/site-packages/dapdbg"))
        window.press("Shift+F5")
        window.expect_session_end()

        window.run("Attach", prefix="debug ")
        window.expect_stop_at(line)
        expect(window.variable("turn")).to_have_text("0")
        window.press("Shift+F5")
        window.expect_session_end()

    assert job.finish() == 0
    assert job.out.count("sample") == 12


def test_attaches_to_a_process_picked_from_a_list(debug):
    source = "import time\ndone = False\nwhile not done:\n    time.sleep(0.05)\n"
    script = debug.write("project/waiting.py", source)
    process = debug.start(debug.python, script, env=debug.installed)

    with vscode(debug, activated(debug)).open(script.parent, SCREENSHOTS) as window:
        window.open(script.name)
        window.click_gutter(4)
        window.run("dapdbg", prefix="debug ")
        window.pick("Attach to process")
        window.fill("Attach to a Python process", str(process.pid))
        window.pick(script.name)
        window.expect_stop_at(4)
        expect(window.variable("done")).to_have_text("False")
        window.press("Shift+F5")
        window.expect_session_end()
    assert process.poll() is None


def python_extension_stand_in(folder, selected):
    """No registry has Microsoft's extension. This has its name, and the two calls that we make."""
    manifest = {
        "publisher": "ms-python",
        "name": "python",
        "version": "0.0.1",
        "engines": {"vscode": "^1.90.0"},
        "main": "main.js",
        "activationEvents": [],
    }
    code = f"""exports.activate = () => ({{ environments: {{
        getActiveEnvironmentPath: () => ({{ path: "its folder" }}),
        resolveEnvironment: async () => ({{ executable: {{ uri: {{ fsPath: "{selected}" }} }} }}),
    }} }});"""
    with zipfile.ZipFile(folder / "python.vsix", "w") as vsix:
        vsix.writestr("extension/package.json", json.dumps(manifest))
        vsix.writestr("extension/main.js", code)
    return folder / "python.vsix"


def pack_wheel(folder):
    """The build's package as the extension's only wheel. A real one takes minutes to compile."""
    folder.mkdir(exist_ok=True)
    for other in folder.iterdir():
        other.unlink()
    metadata = {
        "METADATA": "Metadata-Version: 2.1\nName: dapdbg\nVersion: 0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n",
        "RECORD": "",
    }
    name = f"dapdbg-0-cp312-cp312-linux_{platform.machine()}.whl"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for parent, _, files in os.walk(PACKAGE, followlinks=True):
            for path in (Path(parent, each) for each in files):
                wheel.write(path, path.relative_to(PACKAGE.parent))
        for file, text in metadata.items():
            wheel.writestr(f"dapdbg-0.dist-info/{file}", text)
