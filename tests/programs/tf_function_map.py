import sys

import tensorflow as tf

if "debug-mode" in sys.argv:
    tf.data.experimental.enable_debug_mode()


@tf.function
def double(x):
    return x * 2  # @inner


@tf.function
def shift(x):
    x = x + 1  # @outer
    return double(x)


print([int(x) for x in tf.data.Dataset.range(2).map(shift)])
