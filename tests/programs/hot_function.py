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


def code_of_frame():
    return sys._getframe().f_code  # @frame


original = scale.__code__
print(sum(map(scale, range(1000))))
print(scale.__code__ is original, pickle.loads(pickle.dumps(original.co_consts)))
if "profile" in sys.argv:
    sys.setprofile(lambda *_event: None)
    print(all(code_of_frame() is code_of_frame.__code__ for _ in range(200)))
