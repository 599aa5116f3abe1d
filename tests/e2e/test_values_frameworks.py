"""How the values of NumPy, PyTorch, TensorFlow, JAX, pandas, Arrow and PIL are shown."""

import re

import pytest
from harness import RequestError, both_backends, every_place

PICTURE = "float32[3, 224, 224] cpu  min 0 max 1 mean 0.5  1 NaN"


def launch(debug, place, *frameworks, marks):
    arguments = [place, *frameworks]
    return debug.launch("values_frameworks.py", args=arguments, break_at=marks)


def assert_shown(variables, **expected):
    assert {name: variables[name]["value"] for name in expected} == expected


def set_variable(job, parent, name, value):
    reference = parent["variablesReference"]
    job.request("setVariable", variablesReference=reference, name=name, value=value)


def check_expands_by_axis(job, image):
    """Finds the picture's NaN, and returns the row that holds it."""
    assert (image["value"], image["indexedVariables"]) == (PICTURE, 3)
    scan = job.variables(image, filter="named")["full scan"]
    assert scan["presentationHint"]["lazy"]
    assert job.variables(scan)["full scan"]["value"] == PICTURE.partition("  ")[2]
    planes = job.variables(image, filter="indexed")
    assert planes["0"]["value"] == "float32[224, 224] cpu  min 0 max 0.3333 mean 0.1667"
    (row,) = job.variables(planes["1"], filter="indexed", start=2, count=1).values()
    (element,) = job.variables(row, filter="indexed", start=3, count=1).values()
    assert (element["value"], element["evaluateName"][-9:]) == ("nan", "[1][2][3]")
    return row


@both_backends
@every_place
def test_numpy(debug, place):
    job = launch(debug, place, "numpy", marks="numpy")
    stop = job.next_stop()
    variables = stop.variables()
    assert_shown(
        variables,
        strided="int64[100, 99, 100] cpu  min 100 max 999999 mean 500050",
        extremes="float64[9] cpu  min 1e+308 max 1e+308 mean 1e+308  1 NaN  2 inf",
        half="float16[1000] cpu  min 60000 max 60000 mean 60000",
        flags="bool[2] cpu  [True, False]",
        many_flags="bool[10] cpu  min 0 max 1 mean 0.5",
        tiny="float64[2, 2] cpu  [[0.3333, nan], [-inf, 2]]",
        few_masked="float64[3] cpu  [1, 2, --]  1 masked",
        empty="float64[0, 3] cpu  empty",
        scalar="float64[] cpu  1.5",
        waves="complex128[9] cpu  abs min 5 max 5 mean 5",
        words="U2[2] cpu  'a', 'bc'",
        masked="float64[9] cpu  min 1 max 2 mean 1.5  3 masked",
        batch="{'image': float32[3, 224, 224], 'label': int64[] 3, "
        "'more': (bool[2], Batch(images=float16[1000], labels=U2[2]))}",
    )
    endless = variables["endless"]
    sampled = r"float32\[10{12}\] cpu  ≥[\d,]+ NaN  \(sampled <1%; expand for a full scan\)"
    assert re.fullmatch(sampled, endless["value"])
    assert endless["indexedVariables"] == 2**31 - 1
    assert stop.evaluate("flags").splitlines()[1] == "array([ True, False])"

    check_expands_by_axis(job, variables["image"])
    first_plane = job.variables(variables["image"])["0"]
    set_variable(job, job.variables(first_plane, count=1)["0"], "1", "5")
    stop.resume()
    assert (job.finish(), job.stdout, job.stderr) == (0, "5.0\n", "")


@pytest.mark.parametrize(("python", "place"), [("3.11", "worker"), ("3.12", "native")])
def test_tables_and_images(debug, place):
    job = launch(debug, place, "table", marks="tables")
    stop = job.next_stop()
    variables = stop.variables()
    assert_shown(
        variables,
        frame="DataFrame  2 rows × 3 columns  id: int64, score: float64, 7: bool",
        table="Table  2 rows × 2 columns  id: int64, name: string",
        image="RGB image 4×3  min 1 max 3 mean 2",
        opened="RGB image 4×3 PNG  not decoded yet",
        batch="[DataFrame[2, 3], Table[2, 2], RGB image 4×3]",
    )
    columns = job.variables(variables["frame"])
    assert_shown(columns, score="Series float64[2]  [0.5, nan]")
    assert job.variables(columns["[rows]"])["1"]["value"] == "{'id': 2, 'score': nan, 7: False}"
    columns = job.variables(variables["table"])
    assert_shown(columns, id="int64[2]  1 null  1, None")
    assert job.variables(columns["name"])["1"]["value"] == "'y'"
    assert job.variables(columns["[rows]"])["0"]["value"] == "{'id': 1, 'name': 'x'}"
    job.variables(job.variables(variables["opened"])["other attributes"])
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "decoded: False\n")


@pytest.mark.parametrize(("python", "place"), [("3.11", "native"), ("3.12", "worker")])
def test_torch(debug, place):
    job = launch(debug, place, "torch", marks="torch")
    stop = job.next_stop()
    variables = stop.variables()
    assert_shown(
        variables,
        doubled="float32[2] cpu  [0.2, 1]",
        brain="bfloat16[2] cpu  [1, 1]",
        brains="bfloat16[10] cpu  min 1 max 1 mean 1",
        storage="TypedStorage cpu  602,112 bytes",
        untyped="UntypedStorage cpu  602,112 bytes",
        tracked="float32[2] cpu  [1, 1]",
        meta="float32[2, 3] meta  no data",
        sparse="float32[2, 2] cpu  sparse_coo",
        fake="float32[4] cpu  FakeTensor",
        freed="float32[4] cpu  storage freed",
        batch="Batch(images=float32[3, 224, 224], labels=int64[] 3)",
    )
    check_expands_by_axis(job, variables["image"])
    assert_shown(job.variables(variables["weight"]), **{"0": "0.1"}, requires_grad="True")
    assert_shown(job.variables(variables["lazy"]), weight="float32[…] cpu  uninitialized")
    for name in ("doubled", "tracked", "meta", "sparse", "fake", "freed"):
        job.variables(job.variables(variables[name])["other attributes"])
    assert stop.evaluate("seen") == "[]"

    set_variable(job, variables["brain"], "1", "3")
    stop.evaluate("seen.clear()")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[] [2.0, 2.0] [1.0, 3.0] True\nTrue True\n")


@pytest.mark.parametrize(("python", "place"), [("3.11", "worker"), ("3.12", "native")])
def test_tensorflow_and_jax(debug, place):
    job = launch(debug, place, "tensorflow", "jax", marks=["tensorflow", "graph", "jax"])
    stop = job.next_stop()
    variables = stop.variables()
    variable = "float32[2] cpu  [1, 2]"
    assert_shown(variables, name="string[] cpu  b'a.png'", variable=variable)
    assert_shown(variables, ragged="int32[2, ?]  ragged")
    check_expands_by_axis(job, variables["image"])
    with pytest.raises(RequestError, match="immutable"):
        set_variable(job, variables["image"], "0", "0")
    stop.resume()

    stop = job.next_stop()
    assert_shown(stop.variables(), symbolic="float32[?, 3]  symbolic", captured=variable)
    stop.resume()

    stop = job.next_stop()
    variables = stop.variables()
    assert_shown(
        variables,
        tracer="float32[3, 224, 224]  traced",
        brain="bfloat16[9] cpu  min 1 max 1 mean 1",
        deleted="float32[2] cpu  deleted",
    )
    row = check_expands_by_axis(job, variables["image"])
    with pytest.raises(RequestError, match="read-only"):
        set_variable(job, row, "0", "0")
    stop.resume()
    assert job.finish() == 0
    assert job.stdout == "watched: ()\n['Placeholder', 'Identity']\nequations: []\n"


@both_backends
def test_a_logpoint_shows_an_arrays_summary(debug):
    program = debug.write(
        "logged.py",
        "import numpy as np\n"
        "image, loss, sizes = np.ones((3, 4)), np.array(0.5), list(range(100))\n"
        "batch = {'image': [image], 'name': 'a'}\n"
        "pass\n",
    )
    message = "{image} | {batch} | {loss} {image.sum():.1f} {image[0, :1]!r} | {sizes}"
    job = debug.launch(program, break_at={"at": 4, "logMessage": message})
    assert job.finish() == 0
    assert job.output().strip().split(" | ") == [
        "float64[3, 4] cpu  min 1 max 1 mean 1",
        "{'image': [float64[3, 4]], 'name': 'a'}",
        "0.5 12.0 array([1.])",
        str(list(range(100))),
    ]


@both_backends
def test_no_look_prints_a_warning(debug):
    program = debug.write(
        "old.py",
        "import warnings\n"
        "class Old:\n"
        "    def __repr__(self): return warnings.warn('from a look') or 'old'\n"
        "    size = property(__repr__)\n"
        "old, filters = Old(), list(warnings.filters)\n"
        "warnings.warn(f'from the job, {filters == warnings.filters}')\n",
    )
    job = debug.launch(program, break_at=6)
    stop = job.next_stop()
    old = stop.variables()["old"]
    assert old["value"] == "old"
    assert job.variables(job.variables(old)["size"])["size"]["value"] == "'old'"
    assert stop.evaluate("old.size", "hover") == stop.evaluate("old.size", "watch") == "'old'"
    stop.resume()
    assert job.finish() == 0
    assert re.findall(r"Warning: (.*)", job.stderr) == ["from the job, True"]
