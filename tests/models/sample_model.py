"""The sample as tv-sample(1) describes it, for the rows 1 to N_ROWS in groups of row % N_GROUPS.

    sample_model.py N_ROWS N_GROUPS SEED -n N|--fraction F [--rest]
"""

import sys
from fractions import Fraction

WORD = 2**64


def splitmix64(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % WORD
        z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % WORD
        z = (z ^ z >> 27) * 0x94D049BB133111EB % WORD
        yield z ^ z >> 31


def main(n_rows, n_groups, seed, option, size, rest=None):
    assert next(splitmix64(0)) == 0xE220A8397B1DCDAF  # SplitMix64's well-known first output
    rows = range(1, int(n_rows) + 1)
    lots = dict(zip(rows, splitmix64(int(seed))))
    drawn = set()
    for first in range(int(n_groups)):
        group = sorted(rows[first::int(n_groups)], key=lots.get)
        drawn.update(group[: int(size) if option == "-n" else int(Fraction(size) * len(group))])
    print("i", *(row for row in rows if (row in drawn) != bool(rest)), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
