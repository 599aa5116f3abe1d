import tensorflow as tf
from stopwatch import serve


def augment(x: tf.Tensor) -> int:
    return sum(range(int(x) % 50))


def last() -> None:
    return  # @last


dataset = (
    tf.data.Dataset.range(300).map(lambda x: tf.py_function(augment, [x], tf.int64)).batch(100)
)
serve(epoch=lambda: list(dataset))
last()
