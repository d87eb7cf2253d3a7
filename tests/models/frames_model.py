"""Holds tv-sql's frames and aggregates against a model that finds each row's frame by its definition.

    frames_model.py SEED COUNT   so many made-up queries, each on a made-up table with nulls and ties
"""

import calendar
import csv
import functools
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from fractions import Fraction
from pathlib import Path

TYPES = {"id": "int", "g": "str", "k": "int", "r": "dec", "f": "float", "d": "date", "t": "time", "x": "int",
         "y": "dec", "s": "str"}
WORDS = ["a", "b", "ab", "zz", "a text that is too long to be short", "another text that is as long as that"]
SETTINGS = [{}, {"TV_BATCH_ROWS": "3", "TV_THREADS": "3"}, {"TV_MEMORY": "1M", "TV_BATCH_ROWS": "7"}]


def make_rows(rng, count):
    holes = rng.choice([0, 0.15, 0.6])
    rows = []
    for i in range(count):
        row = {
            "g": rng.choice("pq"), "k": rng.randint(-3, 9), "r": Fraction(rng.randint(-8, 20), 4),
            "f": rng.randint(-8, 20) / 8, "d": date(2024, 1, 25) + timedelta(rng.randint(0, 70)),
            "t": datetime(2023, rng.choice([1, 3]), 31, rng.randint(0, 23)) - timedelta(rng.randint(0, 33)),
            "x": rng.randint(-2, 4), "y": Fraction(rng.randint(-300, 300), 100), "s": rng.choice(WORDS)}
        rows.append({"id": i + 1} | {name: None if rng.random() < holes else v for name, v in row.items()})
    return rows


def write_rows(rows, path):
    with open(path, "w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(TYPES)
        for row in rows:
            out.writerow(f"{float(v):.2f}" if isinstance(v, Fraction) else v for v in row.values())


def values(rows, name):
    return [row[name] for row in rows if row[name] is not None]


def mean(xs):
    return sum(map(Fraction, xs)) / len(xs) if xs else None


def covariance(rows, a, b):
    pairs = [(Fraction(row[a]), Fraction(row[b])) for row in rows if None not in (row[a], row[b])]
    if len(pairs) < 2:
        return None
    middle = [mean(side) for side in zip(*pairs)]
    return sum((x - middle[0]) * (y - middle[1]) for x, y in pairs) / (len(pairs) - 1)


def quantile(xs, p):
    if not xs:
        return None
    xs, place = sorted(xs), p * (len(xs) - 1)
    low = int(place)
    return xs[low] + (place - low) * (xs[min(low + 1, len(xs) - 1)] - xs[low])


def nth(xs, n):
    return xs[n - (n > 0)] if abs(n) <= len(xs) else None


def best(rows, choose, value, key):
    rows = [row for row in rows if None not in (row[value], row[key])]
    return choose(rows, key=lambda row: row[key])[value] if rows else None


# Each is a call, its value for some rows, and some letters. It takes d DISTINCT, o ORDER BY and f FILTER; it
# w needs a window, or t depends on the order of ties.
CALLS = [
    ("count(*)", len, "f"),
    ("count({}x)", lambda rows: len(values(rows, "x")), "df"),
    ("count({}s)", lambda rows: len(values(rows, "s")), "df"),
    ("sum({}x)", lambda rows: sum(values(rows, "x")) if values(rows, "x") else None, "df"),
    ("sum({}y)", lambda rows: sum(values(rows, "y")) if values(rows, "y") else None, "df"),
    ("avg({}f)", lambda rows: mean(values(rows, "f")), "df"),
    ("var_samp({}x)", lambda rows: covariance(rows, "x", "x"), "df"),
    ("covar_samp(f, y)", lambda rows: covariance(rows, "f", "y"), "f"),
    ("min({}f)", lambda rows: min(values(rows, "f"), default=None), "df"),
    ("max({}s)", lambda rows: max(values(rows, "s"), default=None), "df"),
    ("min(d)", lambda rows: min(values(rows, "d"), default=None), "f"),
    ("bool_or(x > 2)", lambda rows: max((x > 2 for x in values(rows, "x")), default=None), "f"),
    ("median({}x)", lambda rows: quantile(values(rows, "x"), Fraction(1, 2)), "df"),
    ("quantile_cont(f, 0.3)", lambda rows: quantile(values(rows, "f"), Fraction(3, 10)), "f"),
    ("arg_max(s, y * 1000 + id)", lambda rows: best([row | {"y": row["y"] * 1000 + row["id"]} for row in rows
                                                     if row["y"] is not None], max, "s", "y"), "f"),
    ("arg_min(id, s)", lambda rows: best(rows, min, "id", "s"), "ft"),
    ("mode(x)", None, "ft"),
    ("string_agg(s, '|'{})", lambda rows: "|".join(values(rows, "s")) or None, "of"),
    ("any_value(s{})", lambda rows: nth(values(rows, "s"), 1), "of"),
    ("last(x{})", lambda rows: nth([row["x"] for row in rows], -1), "o"),
    ("first_value(s{})", lambda rows: nth([row["s"] for row in rows], 1), "ow"),
    ("first_value(x{} ignore nulls)", lambda rows: nth(values(rows, "x"), 1), "ow"),
    ("last_value(s{} ignore nulls)", lambda rows: nth(values(rows, "s"), -1), "ow"),
    ("nth_value(s, 3)", lambda rows: nth([row["s"] for row in rows], 3), "wt"),
    ("nth_value(x, 2 ignore nulls)", lambda rows: nth(values(rows, "x"), 2), "wt"),
]


@dataclass
class Key:
    name: str
    sign: int = 1
    nulls_first: bool = False

    def __str__(self):
        return self.name + " desc" * (self.sign < 0) + " nulls first" * self.nulls_first

    def compare(self, a, b):
        if a is None or b is None:
            return ((a is None) - (b is None)) * (-1 if self.nulls_first else 1)
        return self.sign * ((a > b) - (a < b))


def compare(keys, a, b):
    return next((order for key in keys if (order := key.compare(a[key.name], b[key.name]))), 0)


def ordered(rows, keys):
    return sorted(rows, key=functools.cmp_to_key(functools.partial(compare, keys)))


def shifted(value, count, unit):
    if unit != "month":
        return value + (timedelta(**{unit + "s": count}) if unit else type(value)(count))
    year, month = divmod(value.year * 12 + value.month - 1 + count, 12)
    return value.replace(year, month + 1, min(value.day, calendar.monthrange(year, month + 1)[1]))


class Window:
    """An edge is None if it is unbounded, or else a signed distance."""

    def __init__(self, rng, breaks_ties):
        self.partitioned = rng.random() < 0.6
        self.kind = rng.choice(["rows", "range", "groups"])
        self.keys = [Key(name, rng.choice([1, 1, -1]), rng.random() < 0.3)
                     for name in rng.sample("krfdt", 1 if self.kind == "range" else rng.randint(1, 2))]
        if self.kind == "rows" and breaks_ties:
            self.keys.append(Key("id"))
        units = {"d": ["day", "week", "month"], "t": ["hour", "day", "month"]}.get(self.keys[0].name)
        self.unit = rng.choice(units) if units and self.kind == "range" else None
        step = Fraction(3, 8) if self.kind == "range" and self.keys[0].name in "rf" else 1
        self.edges = sorted(rng.choice([0, 0, -1, 1, -2, 2, -7, 30]) * step for _ in range(2))
        if self.edges[0] * self.edges[1] > 0 and rng.random() < 0.2:
            self.edges.reverse()
        self.edges = [None if rng.random() < 0.25 else edge for edge in self.edges]
        self.exclusion = rng.choice([None] * 4 + ["current row", "group", "ties"])

    def edge_text(self, edge, unbounded):
        if not edge:
            return unbounded if edge is None else "current row"
        distance = f"interval {abs(edge)} {self.unit}" if self.unit else f"{float(abs(edge)):g}"
        return distance + (" preceding" if edge < 0 else " following")

    def __str__(self):
        return (f"{'partition by g ' * self.partitioned}order by {', '.join(map(str, self.keys))} "
                f"{self.kind} between {self.edge_text(self.edges[0], 'unbounded preceding')} "
                f"and {self.edge_text(self.edges[1], 'unbounded following')}"
                + (f" exclude {self.exclusion}" if self.exclusion else ""))

    def frames(self, rows):
        """By each row's id."""
        found = {}
        for group in {row["g"] if self.partitioned else None for row in rows}:
            part = ordered([row for row in rows if not self.partitioned or row["g"] == group], self.keys)
            ties = [0]
            for a, b in zip(part, part[1:]):
                ties.append(ties[-1] + (compare(self.keys, a, b) != 0))
            for i, row in enumerate(part):
                found[row["id"]] = [other for j, other in enumerate(part) if self.holds(part, ties, i, j)]
        return found

    def holds(self, part, ties, i, j):
        if {"current row": i == j, "group": ties[i] == ties[j], "ties": i != j and ties[i] == ties[j]}.get(
                self.exclusion):
            return False
        key = self.keys[0]
        value = part[i][key.name]
        for side, edge in zip((1, -1), self.edges):
            if edge is None:
                continue
            if self.kind == "range":
                target = None if value is None else shifted(value, key.sign * edge, self.unit)
                order = key.compare(part[j][key.name], target)
            else:
                order = j - i - edge if self.kind == "rows" else ties[j] - ties[i] - edge
            if side * order < 0:
                return False
        return True


class Call:
    """With `for_peer`, only what SQL defines: no result depends on the order of rows that tie."""

    def __init__(self, rng, window, for_peer):
        self.window = window
        form, self.function, takes = rng.choice([
            call for call in CALLS if (window or "w" not in call[2]) and not (
                for_peer and "t" in call[2] and not (window and window.kind == "rows" and "w" in call[2]))])
        self.distinct = form[-2] if "d" in takes and rng.random() < 0.4 else None
        needs_order = for_peer and not (window and window.kind == "rows")
        self.order = [Key(rng.choice("kys"), rng.choice([1, -1]), rng.random() < 0.3), Key("id")] \
            if "o" in takes and (needs_order or rng.random() < 0.4) else []
        if for_peer and window and window.exclusion and "median" in form:
            self.distinct = None  # DuckDB 1.5 forgets DISTINCT there.
        if for_peer and self.order:
            form = form.replace(" ignore nulls", "")  # It then takes values from outside the frame.
        self.filtered = "f" in takes and rng.random() < 0.3
        inner = "distinct " if self.distinct else " order by {}, {}".format(*self.order) if self.order else ""
        self.text = form.format(inner) + " filter (where k > 2)" * self.filtered

    def mode(self, rows):
        whole = not self.window or (self.window.edges == [None, None] and not self.window.exclusion)
        counts = Counter(values(rows, "x") if whole else sorted(values(rows, "x")))
        return max(counts, key=counts.get, default=None)

    def value(self, rows):
        rows = [row for row in rows if not self.filtered or (row["k"] is not None and row["k"] > 2)]
        if self.distinct:
            rows = list({row[self.distinct]: row for row in rows}.values())
        return (self.function or self.mode)(ordered(rows, self.order))


def make_query(rng, rows, for_peer=False):
    """A query on the table t, and a function that gives its answer."""
    if rng.random() < 0.15:
        calls = [Call(rng, None, for_peer) for _ in range(5)]
        groups = sorted({row["g"] for row in rows}, key=lambda g: g or "z")
        return (f"select g, {', '.join(call.text for call in calls)} from t group by g order by g", lambda: [
            [g] + [call.value([row for row in rows if row["g"] == g]) for call in calls] for g in groups])
    windows = [Window(rng, for_peer) for _ in range(2)]
    calls = [Call(rng, windows[i % 2], for_peer) for i in range(6)]
    items = [f"{call.text} over {'w' if i % 2 else f'({call.window})'}" for i, call in enumerate(calls)]

    def answer():
        frames = {window: window.frames(rows) for window in windows}
        return [[row["id"]] + [call.value(frames[call.window][row["id"]]) for call in calls] for row in rows]

    return f"select id, {', '.join(items)} from t window w as ({windows[1]}) order by id", answer


def agree(text, value):
    if value is None or isinstance(value, (bool, str, date)):
        return text == ("" if value is None else str(value).lower())
    return text != "" and abs(float(text) - float(value)) <= 1e-11 * max(1, abs(float(value)))


def difference(query, path, expected, settings):
    """What is wrong with tv-sql's answer, or None."""
    types = [word for name, kind in TYPES.items() if kind != "dec" for word in ("--type", f"{name}={kind}")]
    done = subprocess.run(["tv-sql", *types, "-t", f"t={path}", query, "--to", "csv"], capture_output=True,
                          encoding="utf-8", env=os.environ | settings)
    got = list(csv.reader(done.stdout.splitlines()))
    if done.returncode != 0 or len(got) != len(expected) + 1:
        return f"{query}\n  {done.stderr}{len(got) - 1} rows for {len(expected)}"
    for ours, theirs in zip(got[1:], expected):
        for name, text, value in zip(got[0], ours, theirs):
            if not agree(text, value):
                return f"{query}\n  row {ours[0]} of {name} is {text!r}, not {value!r}"
    return None


def main(seed, count):
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        for i in range(seed, seed + count):
            rng = random.Random(i)
            rows = make_rows(rng, rng.choice([0, 1, 6, 25, 40]))
            write_rows(rows, path)
            query, answer = make_query(rng, rows)
            if problem := difference(query, path, answer(), SETTINGS[i % len(SETTINGS)]):
                print(f"seed {i}: {problem}")
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
