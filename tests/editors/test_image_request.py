import base64
import math
from array import array

import pytest
from harness import RequestError

REFUSED = {
    "symbolic": "no values yet",
    "chw.to('meta')": "a shape but no values",
    "chw.to_sparse()": "sparse",
    "freed": "storage has been freed",
    "hwc * 1j": "complex128 values are not real numbers",
    "tf.constant([['text']])": "not real numbers",
    "hwc[0, 0]": r"shape \[3\] is not an image",
    "hwc[:0]": "is empty",
    "[[1]]": "list is not an array",
    "missing": "NameError",
}


def test_images_of_every_kind(debug):
    job = debug.launch("images.py", break_at="images")
    stop = job.next_stop()
    frame = stop.frames[0]["id"]

    def image(expression, **more):
        body = job.request("dapdbg/image", frameId=frame, expression=expression, **more)
        body["size"] = [body[axis] for axis in ("count", "height", "width", "channels")]
        body["values"] = list(array("f", base64.b64decode(body["pixels"])))
        assert len(body["values"]) == math.prod(body["size"]) <= 2**20
        return body

    ramp = list(range(30))
    for name, layout in {"hwc": "HWC", "chw": "CHW", "picture": "HWC", "palette": "HWC"}.items():
        shown = image(name)
        assert (shown["layout"], shown["size"], shown["values"]) == (layout, [1, 2, 5, 3], ramp)

    batch = image("batch")
    assert (batch["layout"], batch["dtype"]) == ("NHWC", "bfloat16")
    assert batch["values"] == ramp + [100 + value for value in ramp]
    assert image("chw", layout="NHW")["values"][:3] == [0, 3, 6]
    assert image("chw", layout="NCHW")["layout"] == "CHW"

    features = image("features")
    assert (features["size"], features["values"][::12]) == ([7, 2, 6, 1], list(range(7)))
    many = image("np.zeros((100, 3, 224, 224), bool)")
    assert (many["total"], many["size"], many["step"]) == (100, [64, 56, 56, 3], 4)

    # Whatever the page, the statistics and the list of tiles with NaN or inf cover all of it.
    for first, expected in {0: range(64), 64: range(64, 128), 999: range(128, 150)}.items():
        page = image("long", first=first)
        assert (page["first"], page["values"][::12]) == (expected[0], list(expected))
        whole = [page[key] for key in ("minimum", "maximum", "nan", "inf", "flagged", "scanned")]
        assert whole == [0, 149, 1, 1, [100, 149], 1]
    assert image("long", layout="NHWC")["flagged"] == [201, 299]
    assert image("np.broadcast_to(long[100, 2], (2, 600_000, 2, 2))[:, :, 1]", layout="NHW")[
        "flagged"
    ] == [0, 1]
    with pytest.raises(RequestError, match="`first` must be the number of a tile"):
        image("long", first=-1)

    # The NaN, the inf and the minimum all lie between the rows and columns that are kept.
    large = image("large")
    assert (large["size"], large["step"]) == ([1, 751, 1250, 1], 4)
    assert [large[key] for key in ("minimum", "maximum", "nan", "inf")] == [-5, 3000, 1, 1]
    assert large["values"][::1250] == list(range(0, 3001, 4))
    odd = {divmod(i, 1250): str(v) for i, v in enumerate(large["values"]) if not math.isfinite(v)}
    assert odd == {(250, 250): "nan", (749, 1): "inf"}
    assert image("np.full((2, 2), np.nan)")["minimum"] is None
    assert all(map(math.isfinite, image("np.array([[1e300, 1e-300]])")["values"]))

    for expression, cause in REFUSED.items():
        with pytest.raises(RequestError, match=cause):
            image(expression)

    stop.resume()
    assert job.finish() == 0
    assert job.stdout == "unchanged\n"
