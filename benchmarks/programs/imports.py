import time

from stopwatch import keep_to_one_core, serve


def last() -> None:
    return  # @last


keep_to_one_core()
serve(
    time.process_time,
    torch=lambda: __import__("torch"),
    tensorflow=lambda: __import__("tensorflow"),
)
last()
