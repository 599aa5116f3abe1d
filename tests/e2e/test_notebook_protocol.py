"""One session of JupyterLab's, played against stock ipykernel with debugpy and against ours."""

import os

from harness.jupyter import Notebook, every_ipykernel, marked

DEFINITION = """

def scale(number, label):  # Two blank lines come first, which IPython drops.
    factors = [2, 3]
    ratio, is_big = 0.5, number > 3
    product = number * factors[0]  # @product
    return product  # @return
"""
CALL = "count = 21\ntotal = scale(count, 'né 🙂')  # @call\nprint(total)"
#: The types whose values JupyterLab's tree shows. See `test_jupyterlab.py` for the others.
SCALARS = ("number", "label", "ratio", "is_big")


def pick(found, *names):
    return {name: found[name] for name in names}


def play(notebook, helper):
    """Returns each field that JupyterLab reads, with the kernel's own folder taken out of paths."""
    seen = {}
    info = notebook.request("debugInfo")

    def place(path, line):
        return path.removeprefix(info["tmpFilePrefix"]), line

    def state():
        now = notebook.request("debugInfo")
        points = [
            place(each["source"], point["line"])
            for each in now["breakpoints"]
            for point in each["breakpoints"]
        ]
        return now["isStarted"], points, len(now["stoppedThreads"])

    def look():
        stop = notebook.next_stop()
        assert notebook.request("debugInfo")["stoppedThreads"].count(stop["threadId"]) == 1
        own = [each for each in stop["frames"] if "-packages/" not in each["source"]["path"]]
        rows = [(each["name"], *place(each["source"]["path"], each["line"])) for each in own]
        seen[f"stop {len(seen)}"] = stop["reason"], rows[:2]
        return stop

    def scalars(variables, names):
        fields = ("name", "value", "type", "evaluateName", "variablesReference")
        return [pick(variables[name], *fields) for name in names]

    assert info["tmpFilePrefix"].endswith(f"/ipykernel_{notebook.process.pid}/")
    seen["off"] = {name: info[name] for name in info if name != "tmpFilePrefix"}
    capabilities = notebook.turn_on_debugger()
    notebook.next_event("initialized")
    filters = {each["filter"] for each in capabilities["exceptionBreakpointFilters"]}
    seen["capabilities"] = capabilities["supportsModulesRequest"], {"raised", "uncaught"} & filters

    (point,) = notebook.break_at(DEFINITION, "product")
    seen["breakpoint"] = point["verified"], place(point["source"]["path"], point["line"])
    assert point["line"] == marked(DEFINITION, "product")
    seen["on"] = state()
    notebook.run(DEFINITION)
    notebook.request("dumpCell", code=CALL)
    cell = notebook.start(CALL)

    stop = look()
    scopes = notebook.request("scopes", frameId=stop["frameId"])["scopes"]
    seen["scopes"] = [each["name"] for each in scopes]
    variables = notebook.scope(stop)
    seen["locals"] = sorted(variables), scalars(variables, SCALARS)
    seen["list"] = (
        variables["factors"]["value"],
        notebook.children(variables["factors"])["1"]["value"],
    )
    shown = notebook.scope(stop, "Globals")
    seen["globals at a stop"] = scalars(shown, ["count"]), {"In", "Out", "_", "_i1"} & set(shown)
    source = notebook.request("source", source={"path": stop["path"]}, sourceReference=0)
    seen["source"] = source["content"]
    asked = {"context": "repl", "frameId": stop["frameId"]}
    seen["evaluate"] = notebook.request("evaluate", expression="number + 1", **asked)["result"]
    assert "nonsense" in notebook.refusal("evaluate", expression="nonsense", **asked)
    rich = notebook.request("richInspectVariables", variableName="factors", frameId=stop["frameId"])
    seen["rich at a stop"] = pick(rich, "data", "metadata")
    names = {"srcVariableName": "factors", "dstVariableName": "kept"}
    notebook.request("copyToGlobals", srcFrameId=stop["frameId"], **names)

    notebook.request("next", threadId=stop["threadId"])
    continued = notebook.next_event("continued")
    assert continued["threadId"] == stop["threadId"] or continued["allThreadsContinued"]
    stop = look()
    notebook.request("stepOut", threadId=stop["threadId"])
    look()
    notebook.resume()
    notebook.next_event("continued")
    seen["output"] = notebook.finish(cell)["output"], state()

    variables = notebook.globals()
    seen["globals"] = scalars(variables, ["count", "total"]), {"In", "Out", "_i1"} & set(variables)
    seen["copy"] = variables["kept"]["value"], notebook.children(variables["kept"])["0"]["value"]
    seen["rich"] = pick(notebook.request("richInspectVariables", variableName="kept"), "data")

    wanted = {"source": {"path": str(helper)}, "breakpoints": [{"line": 2}]}
    (point,) = notebook.request("setBreakpoints", **wanted)["breakpoints"]
    seen["file"] = point["verified"], point["source"]["path"], point["line"]
    cell = notebook.start("import helper\nhelper.half(4)")
    look()
    notebook.resume()
    seen["result"] = notebook.finish(cell)["output"]
    modules = notebook.request("modules")["modules"]
    seen["modules"] = [pick(each, "name", "path") for each in modules if each["name"] == "helper"]
    assert all(os.path.splitext(each["path"])[1] == ".py" for each in modules)

    notebook.request("disconnect", restart=False, terminateDebuggee=False)
    seen["off again"] = state(), notebook.run("scale(1, '')")
    return seen


@every_ipykernel
def test_jupyterlab_reads_the_same_from_both_kernels(debug, ipykernel):
    helper = debug.write("helper.py", "def half(number):\n    return number / 2\n")
    stock = play(Notebook(debug, ipykernel, stock=True), helper)
    ours = play(Notebook(debug, ipykernel), helper)
    assert ours == stock
    assert ours["output"][0] == "42\n"
