"""Has conditions judged on awkward values, and prints where Python itself finds them true.

`random_conditions.py FILE` takes the conditions as JSON, in the order of the lines that have them.
"""

import builtins
import enum
import json
import random
import sys
import warnings

#: Counts the calls of the program's own code, which no shortcut may skip or repeat.
effects = 0


def effect(result):
    global effects
    effects += 1
    return result


class Contrary(int):
    __hash__ = int.__hash__

    def __eq__(self, other):
        return effect(int(self) != other)

    def __bool__(self):
        return effect(int(self) == 0)

    def __mod__(self, other):
        return effect(0)


class Long(list):
    def __len__(self):
        return effect(60)

    def __getitem__(self, index):
        return effect(7)


class AnyCase(str):
    def __hash__(self):
        return hash(self.lower())

    def __eq__(self, other):
        return effect(self.lower() == other)

    def endswith(self, _part):
        return effect(True)


class Defaulting(dict):
    def __missing__(self, key):
        return effect(7)


class Plain:
    size = 2

    def __init__(self, **fields):
        vars(self).update(fields)


class Computed(Plain):
    size = property(lambda self: effect(7))


class Forwarding:
    def __getattr__(self, name):
        return effect(1)


INTEGERS = [0, 1, -1, 2, 7, -7, 60, 2**30, -(2**31), 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 10**400]
FLOATS = [0.0, -0.0, 0.5, 7.0, -7.5, 2.0**53, 1e308, float("inf"), float("nan")]
TEXTS = ["", "a", "ab", "b.jpg", "é", "\U0001f600a", "\ud800"]
OTHERS = [
    *(None, True, False, b"a", 1j, [], [7, "a", 0.5], [0] * 60, (1, None), (), {7}, frozenset()),
    *({"a": 7, "ab": None}, {AnyCase("A"): 7}, {7: 1}, Defaulting(), Long(), AnyCase("A")),
    *(Contrary(7), Contrary(0), enum.IntEnum("Label", "CAT").CAT, Forwarding(), Plain),
    *(Plain(), Plain(size=7), Plain(size=None), Computed(size=0)),
]
POOLS = [INTEGERS, INTEGERS[:7], INTEGERS + FLOATS, TEXTS, OTHERS, INTEGERS + TEXTS + OTHERS]


def judge(number, a, b, shared):
    def enclose():
        return shared

    if number % 11 == 0:
        del b
    # The test puts a line for each condition here.


def truth_of(code, names):
    try:
        return bool(eval(code, globals(), names))
    except Exception:
        return False


def main():
    global limit
    with open(sys.argv[1]) as file:
        codes = [compile(condition, "", "eval") for condition in json.load(file)]
    chance = random.Random(1)
    real_len = len
    for number in range(int(sys.argv[2])):
        a, b, shared, limit = chance.choices(chance.choice(POOLS), k=4)
        if number % 13 == 0:
            vars(chance.choice([builtins, sys.modules[__name__]]))["len"] = lambda _: effect(51)
        names = {"a": a, "shared": shared} | ({"b": b} if number % 11 else {})
        before = effects
        true_ones = [at for at, code in enumerate(codes) if truth_of(code, names)]
        expected = effects - before
        judge(number, a, b, shared)
        builtins.len = real_len
        globals().pop("len", None)
        assert effects - before == 2 * expected, (number, names)
        for at in true_ones:
            print(f"true {at} for {number}")


warnings.simplefilter("ignore")
main()
