"""Gives the log message parser seeded random templates. The argument says how many."""

import contextlib
import random
import sys
import warnings

from dapdbg._inspector.expressions import log_message

#: Each with what it logs.
PIECES = {
    **{text: text for text in ("a", " ", "é", "'", '"', "\\", "\n", "#", "!", ":", "%s")},
    "{{": "{",
    "}}": "}",
    "{x}": "7",
    "{x!r:>3}": "  7",
    "{'}'}": "}",
    "{ {x: 1}[x] }": "1",
}


def main(x=7):
    frame = sys._getframe()
    chance = random.Random(1)
    refused = 0
    for _ in range(int(sys.argv[1])):
        pieces = chance.choices(list(PIECES), k=chance.randint(1, 6))
        template = "".join(pieces)
        assert log_message(template, frame)[0](frame) == "".join(map(PIECES.get, pieces)), template

        damaged = "".join(letter for letter in template if chance.random() > 0.2)
        try:
            log_message(damaged, frame)
        except SyntaxError:  # The only error that is reported once and not tried again.
            refused += 1
    for template in ("{'\ufffd{'\n`!!}", "{\0}", "{" + "-" * 9000 + "x}"):
        with contextlib.suppress(SyntaxError):
            log_message(template, frame)
            sys.exit(f"{template[:20]!r} was accepted")
    print(refused)


warnings.simplefilter("ignore")
main()
