"""Holds sort, group, join and grouped head against a plain model, on seeded tables and under varied settings.

    relational.py VERB FIRST_SEED COUNT
"""

import os
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

TYPES = {"int": int, "wide": int, "dec": Fraction, "float": float, "str": str.encode, "long": str.encode}
DECLARED = {"int": "int", "wide": "int", "dec": "dec", "float": "float", "str": "str", "long": "str"}


def value(rng, kind, n_values):
    n = rng.randrange(n_values) - n_values // 3
    return {
        "int": str(n),
        "wide": str(n * 7919**3 % 2**62 * (-1) ** abs(n)),
        "dec": f"{n}.{abs(n) % 7}5",
        "float": repr((n + 0.5) / 3),
        "str": "é"[: n % 2] + f"k{n}",
        "long": "a text that does not fit inline " + "x" * (n % 9) + str(n),
    }[kind]


def table(rng, kinds, n_rows, name):
    """Rows are (number, key...), as text or None."""
    columns = []
    for kind in kinds:
        n_values, nulls, hot = rng.choice([1, 3, 40, 5000]), rng.choice([0, 0, 0.1]), rng.choice([0, 0, 0.5])
        draws = (value(rng, kind, 1 if rng.random() < hot else n_values) for _ in range(n_rows))
        columns.append([None if rng.random() < nulls else drawn for drawn in draws])
    rows = [(str(i), *keys) for i, keys in enumerate(zip(*columns))]
    Path(f"{name}.csv").write_text(text([(name, *key_names(kinds))] + rows))
    return rows


def key_names(kinds):
    return [f"k{i}" for i in range(len(kinds))]


def text(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


def first_of_each(rows, key, n_kept):
    seen = {}
    for row in rows:
        seen[key(row)] = seen.get(key(row), 0) + 1
        if seen[key(row)] <= n_kept:
            yield row


def ordered(kinds, descending, rows):
    for i in reversed(range(len(kinds))):
        present = [row for row in rows if row[i + 1] is not None]
        present.sort(key=lambda row: TYPES[kinds[i]](row[i + 1]), reverse=descending[i])
        rows = present + [row for row in rows if row[i + 1] is None]
    return rows


def sort(rng, kinds, rows):
    descending = [rng.random() < 0.5 for _ in kinds]
    rows = ordered(kinds, descending, rows)
    if rng.random() < 0.3:
        # Input that is sorted, or whose last rows break the order.
        n_moved = rng.choice([0, 1]) * len(rows) // 9
        given = rows[n_moved:] + rows[:n_moved]
        Path("l.csv").write_text(text([("l", *key_names(kinds))] + given))
        rows = ordered(kinds, descending, given)
    command = ["tv-sort"] + [name + ":desc" * flag for name, flag in zip(key_names(kinds), descending)]
    top, by_last = rng.choice([None, None, 1, 3, 200]), rng.random() < 0.5
    if top:
        command += ["--top", str(top)] + ["--by", key_names(kinds)[-1]] * by_last
        rows = list(first_of_each(rows, lambda row: by_last and row[-1], top))
    return command, rows


def head(rng, kinds, rows):
    n_kept = rng.choice([1, 2, 30])
    command = ["tv-head", "-n", str(n_kept), "--by", ",".join(key_names(kinds))]
    return command, list(first_of_each(rows, lambda row: row[1:], n_kept))


def group(rng, kinds, rows):
    groups = {}
    for number, *keys in rows:
        groups.setdefault(tuple(keys), []).append(int(number))
    holds = rng.random() < 0.5
    command = ["tv-group", "--by", ",".join(key_names(kinds)), "n=n()", "s=sum(l)", "z=last(l)"]
    command += ["d=n_distinct(l % 5)"] * holds
    return command, [
        (*keys, len(numbers), sum(numbers), numbers[-1], *[len({n % 5 for n in numbers})] * holds)
        for keys, numbers in groups.items()
    ]


def closest(kind, options, row, candidates):
    """The match of an as-of join, as a list."""
    key, direction = TYPES[kind], options.get("direction", "backward")
    if row[-1] is None:
        return []
    here = key(row[-1])
    others = sorted((other for other in candidates if other[-1]), key=lambda other: key(other[-1]))
    others = [other for other in others if "strict" not in options or key(other[-1]) != here]
    found = [other for other in others if key(other[-1]) <= here][-1:] * (direction != "forward")
    found += [other for other in others if key(other[-1]) >= here][:1] * (direction != "backward")
    if "within" in options:
        limit = (float if kind == "float" else Fraction)(options["within"])
        found = [other for other in found if abs(key(other[-1]) - here) <= limit]
    return [min(found, key=lambda other: abs(key(other[-1]) - here))] if len(found) > 1 else found


def asof_options(rng, kind):
    has_distance = TYPES[kind] is not str.encode
    options = {"direction": rng.choice(["backward", "forward"] + ["nearest"] * has_distance)}
    if options["direction"] != "nearest" and rng.random() < 0.4:
        options["strict"] = None
    if has_distance and rng.random() < 0.5:
        options["within"] = rng.choice(["0", "1", "1.10", "2.999", "70", "1" + "0" * 37])
    if rng.random() < 0.3:
        options["inner"] = None
    return options


def join(rng, kinds, rows):
    kind = rng.choice(["inner", "left", "right", "full", "semi", "anti", "asof", "asof", "asof"])
    options = asof_options(rng, kinds[-1]) if kind == "asof" else {}
    right = table(rng, kinds, rng.choice([0, 3, 100, 100 if len(rows) > 300 else 700]), "r")
    match_nulls = rng.random() < 0.3
    end = len(kinds) + (kind != "asof")
    by_key = {}
    for row in right:
        if match_nulls or None not in row[1:end]:
            by_key.setdefault(row[1:end], []).append(row)

    result, matched = [], set()
    for row in rows:
        matches = by_key.get(row[1:end], [])
        matches = closest(kinds[-1], options, row, matches) if kind == "asof" else matches
        matched.update(matches)
        if kind in ("semi", "anti"):
            result += [row] * (bool(matches) == (kind == "semi"))
        else:
            result += [(*row, match[0]) for match in matches]
            keeps_left = kind in ("left", "full", "asof") and "inner" not in options
            result += [(*row, None)] * (keeps_left and not matches)
    if kind in ("right", "full"):
        result += [(None, *row[1:], row[0]) for row in right if row not in matched]

    names = key_names(kinds)
    command = ["tv-join", "r.csv", f"--{kind}"] + [names.pop() for _ in range(kind == "asof")]
    command += [f"--{name}={value}" if value else f"--{name}" for name, value in options.items()]
    return command + ["--by", ",".join(names)] * bool(names) + ["--match-nulls"] * match_nulls, result


def check(model, seed):
    rng = random.Random(seed)
    kinds = rng.choices(list(TYPES), k=rng.randint(1, 3))
    n_rows = rng.choice([0, 1, 30, 300, 300, 1500])
    command, expected = model(rng, kinds, table(rng, kinds, n_rows, "l"))
    command += ["-i", "l.csv", "--to", "csv", "-q"]
    command += [f"--type={name}={DECLARED[kind]}" for name, kind in zip(key_names(kinds), kinds)]
    for memory in "1G", rng.choice(["1K", "16K", "256K"]):
        settings = {
            "TV_MEMORY": memory,
            "TV_THREADS": rng.choice("127"),
            "TV_BATCH_ROWS": rng.choice(["1" if n_rows <= 300 else "20", "7", "100", "8192"]),
        }
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=60)
        if done.returncode != 0 or done.stdout.partition("\n")[2] != text(expected):
            Path("expected.csv").write_text(text(expected))
            sys.exit(f"seed {seed}: {settings} {command}: status {done.returncode}\n{done.stderr}")


if __name__ == "__main__":
    verb, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    for number in range(first, first + count):
        check({"sort": sort, "head": head, "group": group, "join": join}[verb], number)
