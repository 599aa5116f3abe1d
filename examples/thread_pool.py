"""Four threads reach one line at once. Put a breakpoint in `tokenize`: each hit gets its turn."""

from concurrent.futures import ThreadPoolExecutor


def tokenize(sentence: str) -> list[str]:
    tokens = sentence.lower().split()
    return tokens


with ThreadPoolExecutor(max_workers=4) as pool:
    for tokens in pool.map(tokenize, ["A b", "C d", "E f", "G h"]):
        print(tokens)
