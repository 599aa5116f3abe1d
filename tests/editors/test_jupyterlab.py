"""The kernel under JupyterLab's own debugger. The test leaves screenshots in the build folder."""

import re

from harness import BUILD
from playwright.sync_api import expect

from editors.jupyterlab import open_notebook, write_notebook

DATASET = """\
import torch
from torch.utils.data import DataLoader

class Photos:
    def __init__(self, gains):
        self.gains = gains

    def __len__(self):
        return len(self.gains)

    def __getitem__(self, index):
        image = torch.linspace(0, index + 1, 48).reshape(3, 4, 4)
        image = image * (1 / self.gains[index])
        return image"""
LOOP = """\
for batch in DataLoader(Photos([2, 2]), num_workers=2):
    print(batch.shape)"""
FAILING = "batches = list(DataLoader(Photos([2, 2, 2, 0]), num_workers=2))"


def test_the_extension_shows_a_failure_and_a_profile_under_their_cells(debug):
    profiled = """\
%%dapdbg_profile --page
for batch in DataLoader(Photos([2] * 400), 8, num_workers=2):
    pass"""
    cells = [f"%load_ext dapdbg\n{DATASET}", FAILING, "%debug", profiled]
    notebook = write_notebook(debug, "photos.ipynb", cells)
    with open_notebook(debug, notebook, BUILD / "screenshots") as lab:
        lab.run(0)
        lab.expect_finished(0, 1)
        lab.run(1)
        expect(lab.output(1)).to_contain_text("index = 3")
        lab.run(2)
        lab.answer("p self.gains[index] + 40 + 2")
        expect(lab.output(2)).to_contain_text(re.compile(r"\b42\s*ipdb>"))
        lab.answer("quit")
        lab.expect_finished(2, 3)
        lab.screenshot("jupyterlab-extension")

        lab.run(3)
        page = lab.output(3).frame_locator("iframe")
        expect(page.locator("main")).to_contain_text("DataLoader of Photos (In[4]:2)")
        expect(page.locator("canvas, svg").first).to_be_attached()
        lab.output(3).scroll_into_view_if_needed()
        lab.screenshot("jupyterlab-profile")


def test_a_breakpoint_and_a_failure_stop_in_a_loaders_workers(debug):
    notebook = write_notebook(debug, "project é/photos.ipynb", [DATASET, LOOP, FAILING])
    with open_notebook(debug, notebook, BUILD / "screenshots") as lab:
        lab.turn_on_debugger()
        lab.widen_debugger()
        lab.click_gutter(0, "image = image *")
        expect(lab.breakpoints).to_have_count(1)
        lab.run(0)
        lab.expect_finished(0, 1)
        lab.run(1)

        lab.expect_stop_at("image = image *")
        expect(lab.variable("image")).to_contain_text("float32[3, 4, 4]")
        index = int(lab.variable("index").inner_text())
        expect(lab.variable("image")).to_contain_text(f"max {index + 1} ")
        lab.toggle_sections("Callstack", "Kernel Sources")  # For the docs, with no local paths.
        lab.screenshot("jupyterlab")
        lab.toggle_sections("Callstack")
        lab.press("next")
        lab.expect_stop_at("return image")
        expect(lab.variable("image")).to_contain_text(f"max {(index + 1) / 2:g} ")

        lab.press("continue")  # The other worker has waited its turn.
        lab.expect_stop_at("image = image *")
        lab.choose_scope("Pipeline")
        expect(lab.variable("worker")).to_have_text(str(1 - index))
        expect(lab.variable("sample")).to_have_text(str(1 - index))
        lab.screenshot("jupyterlab-pipeline")
        lab.press("continue")
        lab.expect_finished(1, 2)
        expect(lab.output(1)).to_have_text(re.compile(r"(torch.Size\(\[1, 3, 4, 4\]\)\s*){2}"))

        lab.click_gutter(0, "image = image *")
        expect(lab.breakpoints).to_have_count(0)
        lab.run(2)
        lab.expect_stop_at("image = image *")
        expect(lab.output(2)).to_contain_text("DataLoader worker 1: ZeroDivisionError")
        lab.choose_scope("Locals")
        expect(lab.variable("index")).to_have_text("3")
        lab.screenshot("jupyterlab-failure")
        lab.press("continue")
        expect(lab.output(2)).to_contain_text("Caught ZeroDivisionError in DataLoader worker")

        # A line is added above a breakpoint, and the cell is run at once.
        lab.click_gutter(0, "return image")
        expect(lab.breakpoints).to_have_count(1)
        lab.line(0, "import torch").first.click()
        lab.page.keyboard.press("End")
        lab.page.keyboard.type("\nimport math")
        lab.run_current()
        lab.expect_finished(0, 4)
        lab.run(1)
        lab.expect_stop_at("return image")
        lab.command("notebook:interrupt-kernel")
        expect(lab.output(1)).to_contain_text("KeyboardInterrupt")
        expect(lab.frames).to_have_count(0)

        lab.run(1)
        lab.expect_stop_at("return image")
        before = set(debug.living_processes())
        lab.command("notebook:restart-kernel")
        lab.page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(lab.frames).to_have_count(0)
        lab.expect_idle()
        lab.run(0)
        lab.expect_finished(0, 1)
        lab.screenshot("jupyterlab-restarted")
        assert len(before & set(debug.living_processes())) == 1  # The server.
