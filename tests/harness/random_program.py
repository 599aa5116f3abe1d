"""Writes a seeded random program. Each of its threads takes the same path in every run."""

import random
import textwrap

PRELUDE = """\
import asyncio, threading

class Guard:
    def __init__(self, swallows): self.swallows = swallows
    def __enter__(self): return self
    def __exit__(self, *error): return self.swallows
    async def __aenter__(self): await asyncio.sleep(0)
    async def __aexit__(self, *error): return self.swallows

def mix(*values): return (sum(values) * 31 + 7) % 101

async def ticks():
    for tick in range(2):
        await asyncio.sleep(0)
        yield tick

def run(function):
    for start in range(CALLS):
        try:
            result = function(start)
            if hasattr(result, "cr_frame"):
                asyncio.run(result)
            elif hasattr(result, "send"):
                list(result)
        except KeyError:
            pass
"""

# BODY is a block, and LOOP a block inside a loop.
SIMPLE = [
    "x = mix(x)",
    "x = mix(x); x += 1",
    "x = mix(\n    x,\n    mix(x),\n)",
    "x = mix(x,\n    x + 1)",
    "x = (mix(x)\n    if x % 2\n    else 3)",
    "x = mix(*[i * x for i in range(3)])",
    "x = mix(*{i for i in range(4) if i != x % 4})",
    "x = mix(*(i + x for i in range(2)))",
    "x = (lambda: mix(x))()",
    "for i in range(2): x = mix(x, i)",
    "while x % 4: x += 1",
    "if x % 5 == 0: raise KeyError",
    "if x % 7 == 0: return",
    "pass",
]
IN_LOOP = ["if x % 3 == 0: break", "if x % 2:\n    continue"]
COMPOUND = [
    "if x % 2:\nBODY",
    "if x % 3 == 0:\nBODY\nelif x % 3 == 1:\nBODY\nelse:\nBODY",
    "for _ in range(x % 3):\nLOOP",
    "for _ in range(2):\nLOOP\nelse:\nBODY",
    "nID = 2\nwhile nID:\n    nID -= 1\nLOOP",
    "nID = 2\nwhile True:\n    nID -= 1\n    if nID < 0: break\nLOOP",
    "try:\nBODY\nexcept KeyError:\nBODY",
    "try:\nBODY\nexcept KeyError as error:\nBODY\nelse:\nBODY",
    "try:\nBODY\nfinally:\nFINAL",
    "with Guard(x % 2):\nBODY",
    "with Guard(False), Guard(True) as guard:\nBODY",
    "match x % 3:\n    case 0:\n        x += 1\n    case _:\n        x += 2",
]
KINDS = {
    "function": ("def", [], []),
    "generator": ("def", ["yield x", "yield from range(2)"], []),
    "coroutine": (
        "async def",
        ["await asyncio.sleep(0)", "x = mix(*[i async for i in ticks()])"],
        ["async with Guard(x % 2):\nBODY", "async for _ in ticks():\nLOOP"],
    ),
}


def _block(chance, kind, depth, in_loop, is_final=False):
    _, own_simple, own_compound = KINDS[kind]
    lines = []
    for _ in range(chance.randint(1, 3)):
        choices = SIMPLE + own_simple * 2 + IN_LOOP * 2 * in_loop
        if is_final:  # A jump out of `finally` is a warning from 3.14 on.
            choices = [each for each in choices if "return" not in each]
        if depth and chance.random() < 0.6:
            choices = COMPOUND + own_compound * 2
        for line in chance.choice(choices).replace("ID", str(depth)).split("\n"):
            if line in ("BODY", "LOOP", "FINAL"):
                loops = line == "LOOP" or (in_loop and line == "BODY")
                line = _block(chance, kind, depth - 1, loops, is_final or line == "FINAL")
            lines.append(line)
    return textwrap.indent("\n".join(lines), "    ")


def random_program(seed, functions, calls=2):
    chance = random.Random(seed)
    parts = [PRELUDE.replace("CALLS", str(calls))]
    for number in range(functions):
        kind = chance.choice(list(KINDS))
        parts.append(f"{KINDS[kind][0]} f{number}(x):\n{_block(chance, kind, 3, False)}\n")
    parts.append(
        f"""\
def share(first):
    for number in range(first, {functions}, 3):
        run(globals()[f"f{{number}}"])

threads = [threading.Thread(target=share, args=(first,)) for first in (1, 2)]
for thread in threads: thread.start()
share(0)
for thread in threads: thread.join()
"""
    )
    return "\n".join(parts)
