"""Functions that tf.data traces into graphs, so that Python sees no element."""

import tensorflow as tf


def is_odd(x):
    return x % 2 == 1  # @filter


def twice(x):
    return tf.data.Dataset.from_tensors(x).repeat(2)  # @interleave


def scale(x):
    return x * 10  # @map


dataset = tf.data.Dataset.range(4).filter(is_odd).interleave(twice, cycle_length=1)
dataset = dataset.map(scale, num_parallel_calls=2)
print([int(x) for x in dataset])
