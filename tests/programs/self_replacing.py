def work(i):
    if i < 0:
        return  # @never
    if i == 99:
        work.__code__ = (lambda i: None).__code__
        raise KeyError(i)
