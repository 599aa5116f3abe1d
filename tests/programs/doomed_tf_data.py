"""A `py_function` that fails for one file in the third epoch."""

import doom
import tensorflow as tf

epoch = 0


def decode(name, label):
    numbers = doom.draw()  # @decode
    doom.check((name.numpy(), label.numpy().tolist(), numbers), epoch == 2 and label[0] == 77)
    return label


rows = [f"é/{each}.jpg" for each in range(100)], [[each, 1] for each in range(100)]
dataset = tf.data.Dataset.from_tensor_slices(rows).shuffle(100)
dataset = dataset.map(lambda name, label: tf.py_function(decode, [name, label], tf.int32))
for epoch in range(3):
    print("epoch", epoch, "had", sum(1 for _ in dataset.batch(10)), flush=True)
