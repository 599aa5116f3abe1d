from stopwatch import serve


def last() -> None:
    return  # @last


serve(torch=lambda: __import__("torch"), tensorflow=lambda: __import__("tensorflow"))
last()
