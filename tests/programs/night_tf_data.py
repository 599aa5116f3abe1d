"""A `py_function` that fails for one element."""

import tensorflow as tf


def decode(number):
    path = f"photos/{int(number)}.jpg"
    if number == 37:
        raise ValueError(f"cannot decode {path}")  # @raise
    return number


numbers = tf.data.Dataset.range(100)
print(sum(1 for _ in numbers.map(lambda it: tf.py_function(decode, [it], tf.int64), 2)))
