import sys

import helpers


class Samples:
    def __getitem__(self, index):
        return index * 2  # @getitem


def fetch(samples, indices):
    total = 0
    for index in indices:
        total += samples[index]
    return total


fetch(Samples(), range(10_000))
helpers.wait_at_gate()
print(fetch(Samples(), range(10_000, 10_000 + int(sys.argv[1]))))
