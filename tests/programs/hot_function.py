import contextlib
import pickle
import sys
import traceback


def scale(i):
    doubled = i * 2
    try:
        if i == 900:
            raise KeyError(i)  # @rare
    except KeyError:
        print(traceback.format_exc())
    total = doubled + 1  # @hot
    total += 1  # @next
    return total


def callers_code():
    return sys._getframe(1).f_code


def asks_a_helper():
    return callers_code()  # @helper


def asks_itself():
    return sys._getframe().f_code  # @itself


def identity():
    print(all(asks_itself() is asks_itself.__code__ for _ in range(200)))
    sys.setprofile(lambda *_event: None)
    print(all(asks_a_helper() is asks_a_helper.__code__ for _ in range(200)))


def dive(is_deep):
    if not is_deep:
        return "shallow"  # @shallow
    try:
        return dive(True)
    except RecursionError:
        return "deep"  # @deep


def recursion():
    print(dive(True), dive(False))


def replaced():
    import self_replacing

    for i in range(100):
        with contextlib.suppress(KeyError):
            self_replacing.work(i)


def records():
    try:
        for i in range(1000):
            if i == 900:
                print("rare")  # @rare-record
            try:
                sent = yield i  # @yield
                if i % 100 == 99:
                    raise KeyError(sent)
            except KeyError:
                yield from (-1, -2)
    finally:
        print("closed at", i)


def streaming():
    """It is sent to, thrown into, looked at and closed while it is hot."""
    stream = records()
    lines = set()
    for turn in range(980):
        if turn % 77 == 76 and stream.gi_yieldfrom is None:
            print(stream.throw(KeyError), stream.gi_frame.f_lineno)
        next(stream) if turn == 0 or stream.gi_yieldfrom else stream.send(turn)
        lines.add((stream.gi_frame.f_lineno, stream.gi_code is records.__code__))
    print(sorted(lines), stream.gi_frame.f_code is records.__code__, stream.gi_frame.f_lasti)
    try:
        stream.throw(OSError)
    except OSError:
        print(traceback.format_exc())


def scaling():
    original = scale.__code__
    print(sum(map(scale, range(1000))))
    print(scale.__code__ is original, pickle.loads(pickle.dumps(original.co_consts)))


globals()[sys.argv[1] if sys.argv[1:] else "scaling"]()
