"""Holds joins on conditions against nested loops, from tv-join and from SQL, in memory and spilled.

    range_joins.py FIRST_SEED COUNT
"""

import datetime
import operator
import os
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
START = datetime.datetime(2024, 2, 20)
# Each kind of column: its type, the text of its nth value, and that text's value.
KINDS = {
    "int": ("int", str, int),
    "dec": ("dec", lambda n: f"{n * 0.75:.2f}", Fraction),
    "float": ("float", lambda n: {7: "NaN", 8: "Inf", -3: "-Inf"}.get(n, repr(n * 0.7)), float),
    "edge": ("int", lambda n: str(2**63 - 1 - n % 3 if n > 3 else -(2**63) if n < 0 else 2**53 + n), int),
    "big": ("float", lambda n: repr(float(2**53 + n)), float),
    "wide": ("dec", lambda n: f"{n * 10**25 + n % 4 if n % 2 else n}.5", Fraction),
    "text": ("str", lambda n: "a prefix that all of them share " * (n % 5 > 0) + f"é{n}", str.encode),
    "date": ("date", lambda n: str(START.date() + datetime.timedelta(n)),
             lambda text: datetime.date.fromisoformat(text).toordinal()),
    "time": ("time", lambda n: (START + datetime.timedelta(seconds=n / 4)).isoformat(" ", "milliseconds"),
             lambda text: Fraction((datetime.datetime.fromisoformat(text) - START).total_seconds())),
}
PAIRS = [(kind, kind) for kind in KINDS] + [("int", "int")] * 3 + [
    ("int", "dec"), ("float", "int"), ("edge", "big"), ("wide", "int")]


def strictly(function):
    return lambda *values: None if None in values else function(*values)


def both(a, b):
    return False if a is False or b is False else None if a is None or b is None else True


def negated(a):
    return None if a is None else not a


# A condition is its text, with {and}, {or}, {not} and {eq} for the operators, and a function of a row.
def compared(rng, a, b, among=tuple(ORDERS)):
    name = rng.choice(among)
    test = strictly(ORDERS[name])
    if rng.random() < 0.5:
        return f"{b} {name.translate(str.maketrans('<>', '><'))} {a}", lambda row: test(row[a], row[b])
    return f"{a} {name} {b}", lambda row: test(row[a], row[b])


def all_of(*parts):
    def test(row):
        verdict = True
        for _, part in parts:
            verdict = both(verdict, part(row))
        return verdict

    return " {and} ".join(text for text, _ in parts), test


def apart(rng):
    (a, first), (b, second) = compared(rng, "b", "x", ["<", "<="]), compared(rng, "a", "y", [">", ">="])
    return f"{{not}}({a} {{or}} {b})", lambda row: both(negated(first(row)), negated(second(row)))


def band(rng, kinds):
    name, margin = rng.choice(list(ORDERS)), rng.choice([0, 1, 3])
    test = ORDERS[name]
    forms = [
        (f"abs(a - x) {name} {margin}", lambda a, x: test(abs(a - x), margin)),
        (f"x - a {name} {margin}", lambda a, x: test(x - a, margin)),
        (f"a + {margin} {name} x {{and}} a - 1 <= x", lambda a, x: test(a + margin, x) and a - 1 <= x),
        (f"a - x >= -1 {{and}} a - x <= {margin}", lambda a, x: -1 <= a - x <= margin),
        (f"{{not}}(a - x {name} {margin})", lambda a, x: not test(a - x, margin)),
    ]
    if kinds == ("float", "float"):
        forms.append(("abs(x - a) <= 7e-1", lambda a, x: abs(x - a) <= 0.7))
    if rng.random() < 0.2:
        return "abs(a - x) <= r % 3", lambda row: strictly(lambda a, x: abs(a - x) <= row["r"] % 3)(
            row["a"], row["x"])
    text, holds = rng.choice(forms)
    return text, lambda row: strictly(holds)(row["a"], row["x"])


def condition(rng, kinds, is_sql):
    below, above = ["<", "<="], [">", ">="]
    between = "a between x and y" if is_sql else "between(a, x, y)"
    inside = all_of(compared(rng, "a", "x", [">="]), compared(rng, "a", "y", ["<="]))[1]
    shapes = [
        (between, inside),
        all_of(compared(rng, "x", "a", below), compared(rng, "a", "y", below)),
        all_of(compared(rng, "x", "a", above), compared(rng, "x", "b", below)),
        all_of(compared(rng, "a", "y", below), compared(rng, "b", "x", above)),
        all_of(*(compared(rng, rng.choice("ab"), rng.choice("xy")) for _ in range(rng.choice([2, 3, 8])))),
        compared(rng, "a", "x"),
        apart(rng),
    ]
    if not is_sql:
        shapes.append(("a == x", lambda row: strictly(operator.eq)(row["a"], row["x"])))
    if not {"text", "edge"} & set(kinds):
        shapes += [band(rng, kinds)] * 3
    extras = [
        ("k {eq} j", lambda row: strictly(operator.eq)(row["k"], row["j"])),
        ("l % 3 > 0", lambda row: row["l"] % 3 > 0),
        ("j > 0", lambda row: strictly(operator.gt)(row["j"], 0)),
        ("(l + r) % 3 {eq} 0", lambda row: (row["l"] + row["r"]) % 3 == 0),
    ]
    parts = [rng.choice(shapes)] + [extra for extra in extras if rng.random() < 0.2]
    rng.shuffle(parts)
    text, test = all_of(*parts)
    words = ("and", "or", "not ", "=") if is_sql else ("&&", "||", "!", "==")
    return text.format(**dict(zip(("and", "or", "not", "eq"), words))), test


def table(rng, names, kind, n_rows, spread):
    """Columns: the row's number, two keys, and the ends of an interval."""
    _, spell, read = KINDS[kind]
    nulls, width, n_keys = rng.choice([0, 0, 0.1, 0.1, 0.99]), rng.choice([1, 4, spread]), rng.choice([1, 3])
    rows, lines = [], [",".join(names)]
    for number in range(n_rows):
        low = rng.randrange(-3, spread)
        cells = [str(rng.randrange(n_keys)), str(rng.randrange(3)), spell(low)]
        cells.append(spell(low + rng.randrange(-1, width)))
        cells = [str(number)] + ["" if rng.random() < nulls else cell for cell in cells]
        values = [parse(cell) if cell else None for parse, cell in zip([int, int, int, read, read], cells)]
        rows.append(dict(zip(names, values)))
        lines.append(",".join(cells))
    Path(f"{names[0]}.csv").write_text("\n".join(lines) + "\n")
    return rows


def nested_loops(kind, left, right, test):
    result, matched = [], set()
    for row in left:
        matches = [other["r"] for other in right if test(row | other)]
        matched.update(matches)
        if kind in ("semi", "anti"):
            result += [f"{row['l']}"] * (bool(matches) == (kind == "semi"))
        else:
            result += [f"{row['l']},{match}" for match in matches]
            result += [f"{row['l']},"] * (not matches and kind in ("left", "full"))
    return result + [f",{r}" for r in range(len(right)) if r not in matched and kind in ("right", "full")]


def check(seed):
    rng = random.Random(seed)
    kinds, spread = rng.choice(PAIRS), rng.choice([5, 30, 400])
    n_left, n_right = rng.choice([(0, 9), (9, 0), (30, 5), (60, 60), (60, 60), (25, 300), (8, 1500)])
    left = table(rng, ["l", "g", "k", "a", "b"], kinds[0], n_left, spread)
    right = table(rng, ["r", "h", "j", "x", "y"], kinds[1], n_right, spread)
    kind = rng.choice(["inner", "left", "right", "full", "semi", "anti"])
    is_sql, has_key = kind not in ("semi", "anti") and rng.random() < 0.4, rng.random() < 0.3
    text, test = condition(rng, kinds, is_sql)
    expected = nested_loops(kind, left, right, lambda row: test(row) and (
        not has_key or (row["g"] is not None and row["g"] == row["h"])))

    types = [f"--type={name}={KINDS[kind][0]}" for names, kind in zip(("ab", "xy"), kinds) for name in names]
    if is_sql:
        text += " and g = h" * has_key
        joined = ", 'r.csv' where" if kind == "inner" and rng.random() < 0.5 else f" {kind} join 'r.csv' on"
        command = ["tv-sql", f"select l, r from 'l.csv'{joined} {text}"]
    else:
        command = ["tv-join", "-i", "l.csv", "r.csv", f"--{kind}", "--where", text] + ["--by=g=h"] * has_key
    for memory in "1G", rng.choice(["16K", "64K"] + ["1K"] * (n_right < 500)):
        settings = {"TV_MEMORY": memory, "TV_THREADS": rng.choice("123"),
                    "TV_BATCH_ROWS": rng.choice(["2" if n_right < 100 else "50", "17", "8192"])}
        done = subprocess.run(command + types + ["--to", "csv"], env=os.environ | settings,
                              capture_output=True, text=True, timeout=60)
        header, *lines = [line.split(",") for line in done.stdout.splitlines()] or [[]]
        places = [header.index(name) for name in "lr" if name in header]
        if done.returncode != 0 or [",".join(line[i] for i in places) for line in lines] != expected:
            sys.exit(f"seed {seed}: {kinds} {settings} {command}: status {done.returncode}\n{done.stderr}")


if __name__ == "__main__":
    for number in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        check(number)
