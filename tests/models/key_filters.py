"""Joins in which one side's keys filter the other, against plain loops.

Usage: key_filters.py FIRST_SEED COUNT"""
import collections
import random
import subprocess
import sys

N_FACTS = 24000


def write(name, header, rows):
    with open(name, "w") as file:
        lines = [",".join("" if v is None else str(v) for v in row) for row in rows]
        print(header, *lines, sep="\n", file=file)


def join(kind, left, right, match_nulls):
    """The first column is the key."""
    matches = collections.defaultdict(list)
    for row in right:
        if row[0] is not None or match_nulls:
            matches[row[0]].append(row[1:])
    if kind in ("semi", "anti"):
        return [row for row in left if (row[0] in matches) == (kind == "semi")]
    missing = [(None,) * (len(right[0]) - 1)] * (kind == "left")
    return [row + other for row in left for other in matches.get(row[0], missing)]


def check(seed):
    rng = random.Random(seed)
    step = rng.choice([1, 1, 10**7, 9 * 10**15])
    keys = [None] + [k * step for k in range(-1000, 1000)]
    facts = [(rng.choice(keys), i) for i in range(N_FACTS)]
    few = [(rng.choice(keys[:40] + keys[-40:]), rng.randrange(4)) for _ in range(60)] + [(0, 1), (None, 1)]
    write("facts.csv", "k,v", facts)
    write("few.csv", "k,w", few)
    subprocess.run("tv-read facts.csv -o facts.parquet", shell=True, check=True)
    big, small = "tv-read facts.parquet", "tv-read few.csv | tv-filter 'w > 0'"
    few = [row for row in few if row[1] > 0]
    if rng.random() < 0.5:
        big += " | tv-group --by k 'v=sum(v)'"
        sums = collections.Counter()
        for key, value in facts:
            sums[key] += value
        facts = list(sums.items())
    kind, match_nulls = rng.choice(["inner", "left", "semi", "anti"]), rng.random() < 0.3
    sides = [(big, facts), (small, few)][::rng.choice([1, -1])]
    pipeline = (f"{sides[0][0]} | tv-join --{kind} --by k {'--match-nulls' * match_nulls} <({sides[1][0]})"
                " | tv-write --no-header")
    command = ["tv-plan", "--run", "--profile", pipeline]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = [tuple(int(v) if v else None for v in line.split(",")) for line in done.stdout.splitlines()]
    assert rows == join(kind, sides[0][1], sides[1][1], match_nulls), (seed, pipeline)
    return [kind for kind in ("hashed keys", "bitmap of keys") if kind in done.stderr]


first, count = map(int, sys.argv[1:])
used = {kind for seed in range(first, first + count) for kind in check(seed)}
assert len(used) == 2, used
