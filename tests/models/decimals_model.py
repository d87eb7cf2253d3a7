"""Holds seeded expressions of ints and decs against exact fractions, in tv-mutate, tv-group and tv-sql.

    decimals_model.py FIRST_SEED COUNT
"""

import math
import os
import random
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

N_ROWS = 40
N_EXPRESSIONS = 25
# A column's digits and decimals. The long ones leave the loops for 64 bits.
COLUMNS = {"n": (3, 0), "price": (6, 2), "rate": (6, 5), "tiny": (9, 8), "long": (18, 4), "wide": (25, 10)}


@dataclass
class Tree:
    text: str
    scale: int
    values: list
    trimmed: bool = False

    def fits(self):
        """With room for the sum. Ints have no scale, and are kept well within theirs."""
        limit = 10**36 if self.scale else 10**17
        return self.scale <= 24 and all(abs(value) * 10**self.scale < limit for value in self.values)


def printed(value, scale, trimmed=False):
    units = value * 10**scale
    assert units.denominator == 1
    digits = str(abs(units.numerator)).rjust(scale + 1, "0")
    whole, decimals = digits[:len(digits) - scale], digits[len(digits) - scale:]
    if trimmed:
        decimals = decimals.rstrip("0") or "0"
    return "-" * (value < 0) + whole + "." * bool(decimals) + decimals


def draw(rng, n_digits, scale):
    """Not zero, and often a tie for rounding."""
    units = rng.randrange(1, 10 ** rng.choice([n_digits, rng.randint(1, n_digits)]))
    return Fraction(rng.choice([1, 1, -1]) * rng.choice([units, units // 10 * 10 + 5]), 10**scale)


def nearest(value, scale):
    return Fraction(math.floor(abs(value) * 10**scale + Fraction(1, 2)), 10**scale) * (-1 if value < 0 else 1)


def leaf(rng, table):
    if rng.random() < 0.6:
        return rng.choice(table)
    scale = rng.randrange(4)
    value = draw(rng, 3, scale)
    return Tree(f"({printed(value, scale)})", scale, [value] * N_ROWS)


def combine(rng, x, y):
    kind = rng.choice(["+", "-", "*", "*", "/", "round", "abs"])
    if kind == "/":
        exponent, sign = rng.randint(-3, 4), rng.choice([1, 1, -1])
        divisor = sign * Fraction(10) ** exponent
        text = f"({x.text} / {printed(divisor, max(-exponent, 0) + rng.randrange(2))})"
        return Tree(text, max(x.scale + exponent, 1), [a / divisor for a in x.values], True)
    if kind == "round" and x.scale > 0:
        scale = rng.randint(1, 6)
        return Tree(f"round({x.text}, {scale})", scale, [nearest(a, scale) for a in x.values])
    if kind not in "+-*":
        return Tree(f"abs({x.text})", x.scale, [abs(a) for a in x.values], x.trimmed)
    values = [{"+": a + b, "-": a - b, "*": a * b}[kind] for a, b in zip(x.values, y.values)]
    scale = x.scale + y.scale if kind == "*" else max(x.scale, y.scale)
    tree = Tree(f"({x.text} {kind} {y.text})", scale, values, x.trimmed or y.trimmed)
    return tree if all(Tree("", scale, side.values).fits() for side in (x, y)) else x


def grow(rng, table, depth):
    if depth == 0:
        return leaf(rng, table)
    x = grow(rng, table, depth - 1)
    tree = combine(rng, x, grow(rng, table, rng.randrange(depth)))
    return tree if tree.fits() else x


def by_row(rng, table):
    """An expression, and what it prints in each row."""
    x, y = grow(rng, table, rng.randint(1, 4)), grow(rng, table, rng.randrange(3))
    kind = rng.choice(["dec", "dec", "<=", "/"])
    if kind == "<=":
        return f"{x.text} <= {y.text}", [str(a <= b).lower() for a, b in zip(x.values, y.values)]
    if kind == "/" and all(y.values) and len(set(y.values)) > 1:
        quotients = [math.copysign(a / b, a * b or b) for a, b in zip(x.values, y.values)]
        return f"{x.text} / {y.text}", list(map(repr, quotients))
    return x.text, [printed(a, x.scale, x.trimmed) for a in x.values]


def by_table(rng, table):
    x = grow(rng, table, rng.randrange(4))
    return f"sum({x.text})", [printed(sum(x.values), x.scale, x.trimmed)]


def differences(command, cases, rng):
    settings = {"TV_BATCH_ROWS": rng.choice(["1", "7", "1000"]), "TV_SIMD": rng.choice(["scalar", "auto"])}
    types = [f"--type={name}=dec" for name, (_, scale) in COLUMNS.items() if scale]
    done = subprocess.run([*command, *types, "-i", "t.csv", "--to", "csv"], env=os.environ | settings,
                          stdout=subprocess.PIPE, text=True, check=True)
    columns = list(zip(*(line.split(",")[-len(cases):] for line in done.stdout.splitlines()[1:])))
    for (text, expected), given in zip(cases, columns, strict=True):
        for row, (ours, answer) in enumerate(zip(given, expected, strict=True)):
            if ours != answer:
                yield f"{command[0]}: {text}, row {row + 1}: {ours}, not {answer}"
                break


def check(seed):
    rng = random.Random(seed)
    table = [Tree(name, scale, [draw(rng, n_digits, scale) for _ in range(N_ROWS)])
             for name, (n_digits, scale) in COLUMNS.items()]
    rows = zip(*([printed(value, column.scale) for value in column.values] for column in table))
    Path("t.csv").write_text("".join(",".join(row) + "\n" for row in [COLUMNS, *rows]))
    for verb, make in (("tv-mutate", by_row), ("tv-group", by_table)):
        cases = [make(rng, table) for _ in range(N_EXPRESSIONS)]
        yield from differences([verb, *(f"c{i}={text}" for i, (text, _) in enumerate(cases))], cases, rng)
        query = f"select {', '.join(text for text, _ in cases)} from stdin"
        yield from differences(["tv-sql", query], cases, rng)


def main(first_seed, count):
    found = [f"seed {seed}: {line}" for seed in range(first_seed, first_seed + count) for line in check(seed)]
    print(*found, f"{count} seeds, {len(found)} differences", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
