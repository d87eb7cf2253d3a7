"""Seeded tables of awkward text: each keeps its spellings through a filter, and reads back as written.

round_trip.py SEED ROUNDS
"""

import csv
import io
import json
import os
import random
import subprocess
import sys


def decimal(rng):
    return f"{rng.uniform(-50, 50):.{rng.randrange(4)}f}"


def stamp(rng):
    offset = rng.choice(["Z", "+01:00", "-05:30", "+00:00"])
    fraction = rng.choice(["", ".5", ".250"])
    return f"2024-03-{rng.randrange(10, 29)}T{rng.randrange(10, 24)}:00:00{fraction}{offset}"


SPELLINGS = [
    decimal,
    stamp,
    lambda rng: rng.choice([decimal(rng), "1e-05", "2.5E3", ".5", "nan", "-Inf", "0.00001", "-0"]),
    lambda rng: f"{rng.random() * 10 ** rng.randrange(-7, 9):.{rng.choice([6, 15, 16, 17])}g}",
    lambda rng: repr(rng.random() * 10 ** rng.randrange(-7, 20)),
    lambda rng: f"{rng.randrange(10)}.{rng.randrange(10 ** rng.randrange(1, 45))}",
    lambda rng: f"{rng.randrange(1, 13):0{rng.randrange(3)}}/{rng.randrange(13, 29)}/2024",
    lambda rng: f"{rng.randrange(1, 29)} {rng.choice(['Mar', 'APR', 'June', 'may'])} 2024",
    lambda rng: "2024-01-31" + rng.choice(["", " 10:00", "T10:00:30", " 9:05 PM"]),
    lambda rng: rng.choice(["true", "FALSE", "True"]),
    lambda rng: rng.choice(["$5.00", "$1,200.50", "($3)", "7"]),
    lambda rng: rng.choice(["10,5", "3,25", "8"]),
    lambda rng: rng.choice(["101,102,103", "204,205", "110 001", "12e34", "007", "9:30", "12%"]),
]
AWKWARD = ["a|x", "b;1", "c\td", "up\nd\town", 'say "hi"', " pad", "x, y", "Source: ours", "NA", "word", "#"]
NAMES = ["name", "2023", "2024", "2024-01-01", "a;b", "[]", "sep=", "x y", "1.5"]


def run(command, text, rng):
    environment = {**os.environ, "TV_BATCH_ROWS": rng.choice(["1", "7", "8192"])}
    done = subprocess.run(command, shell=True, input=text.encode(), stdout=subprocess.PIPE, env=environment)
    assert done.returncode == 0, (command, text)
    return done.stdout.decode()


def check_spellings(rng):
    makers = rng.sample(SPELLINGS, 4)
    n_rows = rng.choice([2, 5, 300])
    rows = [[str(i)] + [make(rng) if rng.random() < 0.9 else "" for make in makers] for i in range(n_rows)]
    text = io.StringIO()
    csv.writer(text).writerows([["i", "a", "b", "c", "d"]] + rows)
    command = rng.choice(["tv-filter 'i != 1' --to csv", "tv-read | tv-filter 'i != 1' | tv-write"])
    got = list(csv.reader(io.StringIO(run(command, text.getvalue(), rng))))[1:]
    assert got == [row for row in rows if row[0] != "1"], (text.getvalue(), got)


def check_reading_back(rng):
    names = rng.sample(NAMES, rng.randrange(1, 4))
    makers = [rng.choice([lambda: rng.choice(AWKWARD), lambda: rng.randrange(100)]) for _ in names]
    null_share = rng.choice([0, 0.5, 0.8])
    rows = [
        {name: None if rng.random() < null_share else make() for name, make in zip(names, makers)}
        for _ in range(rng.randrange(1, 7))
    ]
    # TSV refuses a row whose lines could each be one.
    has_lines = any(value == "up\nd\town" for row in rows for value in row.values())
    name = "back." + ("csv" if has_lines and len(names) > 1 else rng.choice(["csv", "tsv"]))
    records = "".join(json.dumps(row) + "\n" for row in rows)
    back = run(f"tv-write -o {name} && tv-write -i {name} --to ndjson", records, rng)
    assert [json.loads(line) for line in back.splitlines()] == rows, (records, back)


if __name__ == "__main__":
    generator = random.Random(int(sys.argv[1]))
    for _ in range(int(sys.argv[2])):
        check_spellings(generator)
        for _ in range(3):
            check_reading_back(generator)
