"""Nobody asks for these futures' results, so the failure of one is never seen."""

from concurrent.futures import ThreadPoolExecutor


def parse(text):
    print("parsed", int(text))  # @parse


with ThreadPoolExecutor(1, "parser") as pool:
    for text in ["1", "two", "3"]:
        pool.submit(parse, text)
