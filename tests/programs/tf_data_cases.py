import sys

import tensorflow as tf

if sys.argv[1] == "debug-mode":
    tf.data.experimental.enable_debug_mode()


def numbers():
    return tf.data.Dataset.from_tensor_slices([1, 2, 3])


def in_debug_mode(x):
    x = x + 1  # @debug-mode
    return x


def in_py_function(x):
    x = x + 1  # @py_function
    return x


def in_numpy_function(x):
    x = x + 1  # @numpy_function
    return x.astype("int32")  # NumPy 1 has widened it.


def generate():
    for x in (1, 2, 3):
        yield x + 1  # @from_generator


def with_nested_body(element):
    def body(x):
        x = x + 1  # @nested
        if x > 0:  # @nested-if
            x = x + 0  # @nested-branch
        return x  # @nested-return

    return tf.py_function(body, [element], tf.int32)


def show(dataset):
    print([int(item) for item in dataset])


if sys.argv[1] == "debug-mode":
    show(numbers().map(in_debug_mode))
else:
    parallel = numbers().map(
        lambda x: tf.py_function(in_py_function, [x], tf.int32), num_parallel_calls=3
    )
    show(parallel.prefetch(2))
    show(numbers().map(lambda x: tf.numpy_function(in_numpy_function, [x], tf.int32)))
    show(tf.data.Dataset.from_generator(generate, output_signature=tf.TensorSpec((), tf.int32)))
    show(numbers().map(with_nested_body))
    tf.config.run_functions_eagerly(True)
    show(numbers().map(lambda x: tf.py_function(in_py_function, [x], tf.int32)))
