"""The configurations in clients/editors, on a breakpoint that four workers reach at once."""

import json
import os
from contextlib import closing

import pytest
from harness import PROGRAMS, ROOT, line_of

from editors.helix import Helix
from editors.tools import CONFIGURATIONS, EDITORS, EXTENSION, activated

PROGRAM = PROGRAMS / "four_workers.py"
LINE = line_of(PROGRAM, "sample")
EVERY_HIT = sorted((LINE, str(10 * worker + turn)) for worker in range(4) for turn in range(3))


def report_of(process):
    assert process.finish() == 0, process.err
    report = json.loads(process.out)
    report["hits"] = sorted((stop["line"], stop["sample"]) for stop in report["stops"])
    return report


def test_reference_client_sees_every_hit_through_the_script_for_zed(debug):
    script = CONFIGURATIONS / "zed/adapter.py"
    server = debug.start(debug.python, script, "--host=127.0.0.1", "--port=0", env=debug.installed)
    port = server.read_until(r"listening on [\d.]+:(\d+)", server.stderr)[1]
    client = EXTENSION / "out/test/reference_client.js"
    report = report_of(debug.start(EDITORS / "bin/node", client, port, PROGRAM, LINE))
    assert report["hits"] == EVERY_HIT
    assert report["mostAtOnce"] == 1


@pytest.mark.nvim_dap
@pytest.mark.parametrize("how", ["launch", "attach"])
def test_neovim_sees_every_hit(debug, how):
    port = [debug.listen(PROGRAM).port] if how == "attach" else []
    neovim = [EDITORS / "bin/nvim", "--headless", "--clean", "-l"]
    session = ROOT / "tests/editors/neovim_session.lua"
    arguments = [os.environ["NVIM_DAP"], CONFIGURATIONS / "neovim/dapdbg.lua", PROGRAM, LINE, *port]
    environment = {**activated(debug), "HOME": str(debug.folder)}
    report = report_of(debug.start(*neovim, session, *arguments, env=environment))
    assert report["hits"] == EVERY_HIT
    assert report["finished"]


@pytest.mark.nvim_dap
def test_neovim_stops_after_a_restart_and_steps_after_a_refused_restart_frame(debug):
    program = debug.write("job.py", "first = 1\nsecond = 2\nthird = 3\n")
    neovim = [EDITORS / "bin/nvim", "--headless", "--clean", "-l"]
    session = ROOT / "tests/editors/neovim_restart.lua"
    arguments = [os.environ["NVIM_DAP"], CONFIGURATIONS / "neovim/dapdbg.lua", program, 1]
    environment = {**activated(debug), "HOME": str(debug.folder)}
    process = debug.start(*neovim, session, *arguments, env=environment)
    assert process.finish() == 0, process.err
    assert json.loads(process.out) == [1, 1, 2, 2, 3]


def test_helix_stops_in_a_worker(debug):
    debug.write(
        ".config/helix/languages.toml", (CONFIGURATIONS / "helix/languages.toml").read_text()
    )
    debug.write(".config/helix/config.toml", HELIX_KEYS)
    debug.write("job.py", PROGRAM.read_text())
    environment = {**debug.environment, **activated(debug), "HOME": str(debug.folder)}
    environment.pop("XDG_CONFIG_HOME", None)

    with closing(Helix([EDITORS / "bin/hx", f"job.py:{LINE}"], debug.folder, environment)) as helix:
        helix.expect(rf"NOR .* {LINE}:1")
        helix.type("B:debug-start script job.py\r")
        helix.expect(r"Thread \d+: started")
        helix.expect(rf"▶\s+{LINE} ")
        helix.type(":debug-eval sample+700\r")
        helix.expect(r"\n7[0-3]0 ")
        helix.type("BC")
        helix.expect("Terminated debugging session")


# In place of the debug menu, which stays open until Escape.
HELIX_KEYS = """
[editor.lsp]
enable = false
[keys.normal]
B = "dap_toggle_breakpoint"
C = "dap_continue"
"""
