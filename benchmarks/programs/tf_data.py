import time

from stopwatch import fastest, report

started = time.process_time()
import tensorflow as tf  # noqa: E402

import_seconds = time.process_time() - started


def augment(x: tf.Tensor) -> int:
    return sum(range(int(x) % 50))


def last() -> None:
    return  # @last


dataset = (
    tf.data.Dataset.range(1000).map(lambda x: tf.py_function(augment, [x], tf.int64)).batch(100)
)
seconds = fastest(lambda: list(dataset), 4, time.perf_counter)
report(import_tensorflow=import_seconds, tf_data=seconds)
last()
