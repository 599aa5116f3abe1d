"""Text in pure Python: a transform with a comprehension and calls, and a stream of short lines."""

from collections.abc import Iterator

from stopwatch import serve

LINES = ["the cat sat down", "a dog ran", "the dog sat on a cat", "down ran the cat"] * 2500
VOCABULARY = {word: number for number, word in enumerate(["the", "a", "cat", "dog", "sat"], 1)}


def number_of(word: str) -> int:
    return VOCABULARY.get(word, 0)


def encode(i: int, line: str) -> list[int]:
    words = line.split()
    if not words:
        raise ValueError(i)  # @never
    numbers = [number_of(word) for word in words]
    return numbers[:128]  # @hot


def transform() -> None:
    for i, line in enumerate(LINES):
        encode(i, line)


def records() -> Iterator[tuple[int, int]]:
    for i, line in enumerate(LINES):
        size = len(line)
        if size == 0:
            raise ValueError(i)  # @never in the generator
        yield i, size


def stream() -> int:
    total = 0
    for _ in range(10):
        for _, size in records():
            total += size
    return total


def last() -> None:
    return  # @last


serve(transform=transform, stream=stream)
last()
