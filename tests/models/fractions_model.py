"""Holds aggregates and windows against exact fractions, on seeded tables and under varied settings.

    fractions_model.py group|shards|window FIRST_SEED COUNT
"""

import math
import os
import random
import struct
import subprocess
import sys
from fractions import Fraction
from pathlib import Path


def any_double(rng):
    value = struct.unpack("<d", rng.randbytes(8))[0]
    return value if math.isfinite(value) else 0.0


def decimal(rng, n_digits):
    return f"{'-' * rng.randrange(2)}{rng.randrange(1, 10 ** (n_digits - 2))}.{rng.randrange(100):02}"


KINDS = {
    "small": ("int", lambda rng: rng.randrange(-3, 9)),
    "large": ("int", lambda rng: rng.randrange(-(2**52), 2**52)),
    "47 bits": ("int", lambda rng: rng.randrange(-(2**46), 2**47)),
    "money": ("dec", lambda rng: decimal(rng, 6)),
    "long": ("dec", lambda rng: decimal(rng, 18)),
    "wide": ("dec", lambda rng: decimal(rng, 33)),
    "uniform": ("float", lambda rng: round(rng.uniform(0, 100), 6)),
    "offset": ("float", lambda rng: 1e9 + rng.random()),
    "spread": ("float", lambda rng: rng.gauss(0, 1) * 10.0 ** rng.randrange(-20, 20)),
    "cancel": ("float", lambda rng: rng.choice([1e16, -1e16, 1.0, 0.1, 0.0, -0.0, 1e300, -1e300])),
    "tiny": ("float", lambda rng: rng.randrange(-9, 9) * 5e-324),
    "any": ("float", any_double),
    "special": ("float", lambda rng: rng.choice([math.inf, -math.inf, math.nan] + [rng.random()] * 40)),
}


def rounded(value):
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def root(square):
    """Rounded once: the last bit of a long root says whether it was cut short."""
    scaled = square * 4**2400
    whole = math.isqrt(scaled.numerator // scaled.denominator)
    return rounded(Fraction(2 * whole + (whole * whole != scaled), 2**2401))


def specials(values):
    return [value for value in values if isinstance(value, float)]


def comoment(xs, ys):
    return sum(x * y for x, y in zip(xs, ys)) - sum(xs) * sum(ys) / len(xs)


def covariance(xs, ys, finish=rounded):
    if len(xs) < 2:
        return None
    return math.nan if specials(xs + ys) else finish(comoment(xs, ys) / (len(xs) - 1))


def correlation(xs, ys):
    if len(xs) < 2 or specials(xs + ys):
        return covariance(xs, ys)
    xy, spreads = comoment(xs, ys), comoment(xs, xs) * comoment(ys, ys)
    return (-1 if xy < 0 else 1) * root(xy * xy / spreads) if spreads else None


def quantile(xs, p):
    if any(x != x for x in xs):
        return math.nan
    xs, (place, beyond) = sorted(xs), divmod(p * (len(xs) - 1), 1)
    pair = xs[place:][: 2 if beyond else 1]
    return sum(specials(pair)) if specials(pair) else pair[0] * (1 - beyond) + pair[-1] * beyond


def interquartile(xs):
    ends = [quantile(xs, Fraction(3, 4)), -quantile(xs, Fraction(1, 4))]
    return rounded(sum(specials(ends) or ends))


def extreme(choose):
    return lambda xs: math.nan if any(x != x for x in xs) else choose(xs)


STATISTICS = {
    "sum": lambda xs: sum(specials(xs) or xs),
    "mean": lambda xs: rounded(sum(specials(xs) or xs) / len(xs)),
    "var": lambda xs: covariance(xs, xs),
    "sd": lambda xs: covariance(xs, xs, root),
    "min": extreme(min),
    "max": extreme(max),
}
AGGREGATES = {f"{name}(x)": statistic for name, statistic in STATISTICS.items()} | {
    "median(x)": lambda xs: rounded(quantile(xs, Fraction(1, 2))),
    "quantile(x, 0.9)": lambda xs: rounded(quantile(xs, Fraction(9, 10))),
    "iqr(x)": interquartile,
    "first(x)": lambda xs: xs[0],
    "last(x)": lambda xs: xs[-1],
}


def exact(text, type_name):
    """A fraction, but None for null and a float for what is not finite."""
    if text == "":
        return None
    value = float(text) if type_name == "float" else Fraction(text)
    return Fraction(value) if math.isfinite(value) else value


def agrees(text, expected, type_name):
    if expected is None or text == "":
        return expected is None and text == ""
    if type_name != "float" and not isinstance(expected, float):
        return Fraction(text) == expected
    return repr(float(text) + 0.0) == repr(rounded(expected) + 0.0)


class Trial:
    def __init__(self, seed, sizes):
        self.rng = rng = random.Random(seed)
        (self.type, draw_x), (self.y_type, draw_y) = (KINDS[rng.choice(list(KINDS))] for _ in "xy")
        n_rows, n_groups, nulls = rng.choice(sizes), rng.choice([1, 3, 50]), rng.choice([0, 0, 0.3])

        def cell(draw):
            return "" if rng.random() < nulls else str(draw(rng))

        lines = [(f"k{rng.randrange(n_groups)}", cell(draw_x), cell(draw_y)) for _ in range(n_rows)]
        Path("t.csv").write_text("k,x,y\n" + "".join(",".join(line) + "\n" for line in lines))
        self.rows = [(k, exact(x, self.type), exact(y, self.y_type)) for k, x, y in lines]
        self.by = rng.choice([[], ["--by", "k"]])
        self.read = f"tv-read t.csv --type x={self.type} --type y={self.y_type}"
        self.settings = {
            "TV_THREADS": rng.choice(["1", "2", "7"]),
            "TV_BATCH_ROWS": rng.choice(["1", "7", "8192"]),
            "TV_MEMORY": rng.choice(["64K", "1G"]),
            "TV_SIMD": "scalar" * rng.randrange(2),
        }

    def call(self, verb, exprs):
        return " ".join([verb, *self.by] + [f"'r{i}={expr}'" for i, expr in enumerate(exprs)])

    def run(self, script, n_results):
        text = subprocess.check_output(
            ["bash", "-ec", f"{script} --to csv"], env=os.environ | self.settings, text=True
        )
        return [line.split(",")[-n_results:] for line in text.splitlines()[1:]]

    def key(self, row):
        return row[0] if self.by else None

    def compare(self, exprs, given, expected):
        for number, (cells, answers) in enumerate(zip(given, expected, strict=True), 1):
            for expr, cell, answer in zip(exprs, cells, answers, strict=True):
                if not agrees(cell, answer, self.type):
                    yield f"{expr} in row {number} is {cell}, not {answer and rounded(answer)}"


def summary(rows):
    xs = [x for _, x, _ in rows if x is not None]
    pairs = [(x, y) for _, x, y in rows if x is not None and y is not None]
    both = [x for x, _ in pairs], [y for _, y in pairs]
    counts = [len(rows), len(xs), len({x if x == x else "NaN" for x in xs})]
    results = [statistic(xs) if xs else None for statistic in AGGREGATES.values()]
    return results + counts + [covariance(*both), correlation(*both)]


def check_group(seed, n_shards=0):
    trial = Trial(seed, [1, 2, 30, 300, 900])
    exprs = [*AGGREGATES, "n()", "count(x)", "n_distinct(x)", "cov(x, y)", "cor(x, y)"]
    call = trial.call("tv-group", exprs)
    script = f"{trial.read} | {call}"
    if n_shards:
        cuts = [0, *sorted(trial.rng.choices(range(len(trial.rows) + 1), k=n_shards - 1)), len(trial.rows)]
        script = f"{trial.read} -o t.tv; "
        for i, (start, end) in enumerate(zip(cuts, cuts[1:])):
            script += f"tv-filter 'between(row_number(), {start + 1}, {end})' -i t.tv | "
            script += f"{call} --partial -o {i}.tv; "
        script += f"tv-read {' '.join(f'{i}.tv' for i in range(n_shards))} | {call} --merge"
    groups = {}
    for row in trial.rows:
        groups.setdefault(trial.key(row), []).append(row)
    return trial.compare(exprs, trial.run(script, len(exprs)), map(summary, groups.values()))


def check_shards(seed):
    return check_group(seed, 1 + seed % 4)


def check_window(seed):
    trial = Trial(seed, [1, 2, 30, 120])
    width = trial.rng.choice([1, 2, 5, 17])
    windows = [(f"cum{name}(x)", STATISTICS[name], len(trial.rows)) for name in ("sum", "mean", "min", "max")]
    windows += [(f"roll_{name}(x, {width})", statistic, width) for name, statistic in STATISTICS.items()]
    seen, expected = {}, []
    for row in trial.rows:
        past = seen.setdefault(trial.key(row), [])
        past.append(row[1])
        reached = ((f, [x for x in past[-reach:] if x is not None]) for _, f, reach in windows)
        expected.append([f(xs) if xs else None for f, xs in reached])
    exprs = [expr for expr, _, _ in windows]
    given = trial.run(f"{trial.read} | {trial.call('tv-mutate', exprs)}", len(exprs))
    return trial.compare(exprs, given, expected)


def main(subject, first_seed, count):
    check = {"group": check_group, "shards": check_shards, "window": check_window}[subject]
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        for difference in check(seed):
            return f"seed {seed}: {difference}"
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
