"""Arrays, tensors, tables and images. Each function checks afterwards that nothing changed."""

import dataclasses
import io
import sys
import warnings

import helpers
import numpy as np


@dataclasses.dataclass
class Batch:
    images: object
    labels: object


def picture():
    image = np.linspace(0, 1, 3 * 224 * 224, dtype=np.float32).reshape(3, 224, 224)
    image[1, 2, 3] = np.nan
    return image


def numpy_values(_):
    np.seterr(all="raise")
    image = picture()
    strided = np.arange(1_000_000).reshape(100, 100, 100).T[::-1, 1:]
    extremes = np.array([-np.inf, *[1e308] * 6, np.nan, np.inf])
    half = np.full(1000, 60000, np.float16)
    flags, empty, scalar = np.array([True, False]), np.zeros((0, 3)), np.array(1.5)
    waves, words = np.full(9, 3 + 4j), np.array(["a", "bc"])
    masked = np.ma.array([1.0, 2.0, 9.0] * 3, mask=[0, 0, 1] * 3)
    tiny, few_masked, many_flags = (
        np.array([[1 / 3, np.nan], [-np.inf, 2]]),
        masked[:3],
        flags.repeat(5),
    )
    endless = np.broadcast_to(np.float32("nan"), (10**12,))
    batch = {"image": image, "label": np.array(3), "more": (flags, Batch(half, words))}
    print(image[0, 0, 1])  # @numpy


def table_values(_):
    import pandas as pd
    import pyarrow as pa
    from PIL import Image

    frame = pd.DataFrame({"id": [1, 2], "score": [0.5, np.nan], 7: [True, False]})
    table = pa.table({"id": [1, None], "name": ["x", "y"]})
    image = Image.new("RGB", (4, 3), (1, 2, 3))
    file = io.BytesIO()
    image.save(file, "PNG")
    opened = Image.open(file)
    batch = [frame, table, image]
    print("decoded:", not opened.tile)  # @tables


def torch_values(_):
    import torch
    from torch._subclasses import FakeTensorMode
    from torch.utils._python_dispatch import TorchDispatchMode

    seen = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **(kwargs or {}))

    class Tracked(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            seen.append(function)
            return super().__torch_function__(function, types, args, kwargs)

    image = torch.tensor(picture())
    weight = torch.tensor([0.1, 0.5], requires_grad=True)
    doubled = weight * 2
    brain = torch.ones(2, dtype=torch.bfloat16)
    brains = brain.repeat(5)
    tracked = torch.ones(2).as_subclass(Tracked)
    meta, sparse = torch.ones(2, 3, device="meta"), torch.eye(2).to_sparse()
    with FakeTensorMode():
        fake = torch.ones(4)
    freed = torch.ones(4)
    freed.untyped_storage().resize_(0)
    lazy = torch.nn.LazyLinear(3)
    batch = Batch(image, torch.tensor(3))
    with warnings.catch_warnings(action="ignore"):
        storage = image.storage()
    untyped = image.untyped_storage()
    random_state = torch.get_rng_state()
    warnings.simplefilter("error")
    seen.clear()
    with Recorder():
        pass  # @torch
    doubled.sum().backward()
    print(seen, weight.grad.tolist(), brain.tolist(), lazy.has_uninitialized_params())
    print(torch.equal(random_state, torch.get_rng_state()), image.untyped_storage().resizable())


def tensorflow_values(_):
    import tensorflow as tf

    image, name = tf.constant(picture()), tf.constant("a.png")
    variable = tf.Variable([1.0, 2.0])
    ragged = tf.ragged.constant([[1], []])
    with tf.GradientTape() as tape:
        pass  # @tensorflow
    print("watched:", tape.watched_variables())

    @tf.function(input_signature=[tf.TensorSpec([None, 3])], autograph=False)
    def traced(symbolic):
        captured = variable
        return symbolic  # @graph

    print([op.type for op in traced.get_concrete_function().graph.get_operations()])


def jax_values(_):
    import jax
    import jax.numpy as jnp

    image, brain = jnp.asarray(picture()), jnp.asarray(np.ones(9, jnp.bfloat16))
    deleted = jnp.asarray(np.ones(2, np.float32))
    deleted.delete()

    def traced(tracer):
        batch = image, brain, deleted
        return tracer  # @jax

    print("equations:", jax.make_jaxpr(traced)(image).eqns)


helpers.run_in_place(lambda _: [globals()[f"{name}_values"](_) for name in sys.argv[2:]])
