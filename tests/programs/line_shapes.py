import contextlib


# fmt: off
def shapes():
    with contextlib.nullcontext():  # @with
        pass
    larger = max(  # @call
        1,
        2,
    )
    for turn in range(3):  # @for
        chosen = ("odd" if  # @ternary
                  turn % 2 else
                  "even")
    count = 0
    while count < 3:  # @while
        count += 1
    while True:  # @while-true
        count += 1
        if count == 6:
            break
    for turn in range(3): count += 1  # noqa: E701  # @one-line-loop
    for turn in range(3):
        try:
            if turn == 1:
                continue
        finally:
            count += 1  # @finally
    with contextlib.suppress(ValueError):  # @with-exception
        raise ValueError
    # @comment

    return count  # @after-comment
# fmt: on


shapes()
shapes()
