"""TensorFlow calls `func` from a thread that C++ started. Put a breakpoint on `x = x + 1`."""

import tensorflow as tf

tf.data.experimental.enable_debug_mode()


def func(x: tf.Tensor) -> tf.Tensor:
    x = x + 1
    return x


dataset = tf.data.Dataset.from_tensor_slices([1, 2, 3]).map(func)
for item in dataset:
    print(item.numpy())
