"""Writes seeded tables whose columns change late, and compares what the tools read with Python's own reading.

read_model.py SEED ROUNDS
"""

import csv
import datetime
import io
import json
import os
import random
import subprocess
import sys
from decimal import Decimal

EPOCH = datetime.datetime(1970, 1, 1)


def moment(rng):
    return EPOCH + datetime.timedelta(seconds=rng.randrange(-(10**10), 10**10))


def date_column(spell):
    def cell(rng):
        when = moment(rng)
        return spell(when), (when.date() - EPOCH.date()).days

    return cell, "{} - make_date(1970, 1, 1)"


def time_cell(rng):
    when = moment(rng)
    return when.isoformat(" "), int((when - EPOCH).total_seconds())


def number_column(spell):
    def cell(rng):
        text = spell(rng)
        return text, Decimal(text)

    return cell, "{}"


def float_cell(rng):
    value = rng.uniform(-1, 1) * 10 ** rng.randrange(-5, 9)
    return repr(value), Decimal(repr(value))


def text_cell(rng):
    text = rng.choice(["x", "a, b", 'say "hi"', "é" * 9, "NA"]) + "y" * int(rng.expovariate(0.5))
    return text, text


def bool_cell(rng):
    value = rng.random() < 0.5
    return str(value).upper(), value


COLUMNS = [
    number_column(lambda rng: str(rng.randrange(-(10 ** rng.randrange(19)), 10 ** rng.randrange(19)))),
    number_column(lambda rng: f"{rng.uniform(-1, 1) * 10 ** rng.randrange(12):.2f}"),
    number_column(lambda rng: str(rng.randrange(99)) + (".125" if rng.random() < 0.0001 else "")),
    (float_cell, "{}"),
    number_column(lambda rng: f"{rng.uniform(1, 1000):.17g}"),
    (text_cell, "{}"),
    (bool_cell, "{}"),
    date_column(lambda when: when.date().isoformat()),
    date_column(lambda when: f"{when.month}/{when.day}/{when.year}"),
    date_column(lambda when: when.strftime("%d.%m.%Y")),
    (time_cell, "{} - time('1970-01-01 00:00:00')"),
]


def check(rng):
    columns = rng.sample(COLUMNS, 5)
    names = [f"c{i}" for i in range(len(columns))]
    first_null = rng.choice([0, 9000, 10**9])
    rows = [
        [("", None) if row >= first_null and rng.random() < 0.05 else cell(rng) for cell, _ in columns]
        for row in range(12000)
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"]), delimiter=rng.choice(",\t|"))
    writer.writerows([names] + [[written for written, _ in row] for row in rows])
    with open("model.csv", "w", encoding="utf-8", newline="") as file:
        file.write(text.getvalue())

    values = [f"{name}={expression.format(name)}" for name, (_, expression) in zip(names, columns)]
    expected = [[value for _, value in row] for row in rows]
    # A sort guesses the types, and tv-read surveys them.
    for first, simd in (["tv-sort", "abs(1)", "-i"], "auto"), (["tv-read"], "auto"), (["tv-read"], "scalar"):
        environment = {**os.environ, "TV_SIMD": simd}
        stream = subprocess.check_output([*first, "model.csv"], env=environment)
        lines = subprocess.check_output(["tv-mutate", "-q", *values, "--to", "ndjson"], input=stream)
        got = [list(json.loads(line, parse_float=Decimal).values()) for line in lines.splitlines()]
        assert got == expected, (first, simd, next(pair for pair in zip(got, expected) if pair[0] != pair[1]))


if __name__ == "__main__":
    generator = random.Random(int(sys.argv[1]))
    for _ in range(int(sys.argv[2])):
        check(generator)
