import sys

import tensorflow as tf


def invert(x):
    return 12 // (int(x) - 1)  # @invert


def generate():
    yield 1
    raise KeyError("gone")  # @generate


def parse(text):
    stripped = tf.strings.strip(text)
    return tf.strings.to_number(stripped)  # @parse


def show(dataset):
    try:
        print([float(x) for x in dataset])
    except tf.errors.OpError:
        sys.excepthook(*sys.exc_info())


numbers = tf.data.Dataset.range(3)
inverted = numbers.map(lambda x: tf.py_function(invert, [x], tf.int64), 1)  # @built
show(inverted)
show(tf.data.Dataset.from_generator(generate, output_signature=tf.TensorSpec((), tf.int64)))
show(tf.data.Dataset.from_tensor_slices(["1", "x"]).map(parse))
ragged = numbers.map(lambda x: tf.zeros([x])).batch(3)  # @batch
show(ragged)
padded = numbers.map(lambda x: tf.zeros([x])).padded_batch(3, [1])  # @padded
show(padded)
with open("damaged.tfrecord", "wb") as file:
    file.write(b"not a record at all")
show(tf.data.TFRecordDataset(file.name))  # @records
show(numbers.map(lambda x: tf.numpy_function(lambda y: 1 / (y - 2.0), [x], tf.float64)))
