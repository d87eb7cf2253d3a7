"""Checks the text writers and the JSON reader against Python's own printing and parsing.

    text_model.py numbers|moments|text|json|damage SEED
"""

import csv
import datetime
import html.parser
import io
import json
import random
import re
import struct
import subprocess
import sys
from decimal import Decimal

PIECES = [*"ab,;|\t\n\r\"'\\<>&*_`=/ \x01\x7f", "é", "東", "😀", "\u2028", "NA", "x" * 14, "y" * 40]


def run(command, text):
    done = subprocess.run(command, shell=True, input=text.encode(), stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def same(given, expected):
    for place, (a, b) in enumerate(zip(given, expected, strict=True)):
        assert a == b, f"item {place}: {a!r}, not {b!r}"


def check_column(options, texts, expected=None):
    given = run(f"tv-write {options} --no-header", "x\n" + "".join(f"{text}\n" for text in texts))
    same(given.splitlines(), expected or texts)


def trimmed(text):
    return text.rstrip("0").rstrip(".") if "." in text else text


def check_numbers():
    """Magnitudes rise slowly, since the writer chooses its way for a run of rows at a time."""
    for signs in [1], [1, -1]:
        units = [random.choice(signs) * random.choice([random.randrange(10**n), 10**n, 10**n - 1, 0])
                 for n in range(19) for _ in range(300)]
        check_column("", list(map(str, units)))
        for scale in 1, 2, 4, 7, 8:
            fixed = [f"{Decimal(unit).scaleb(-scale):f}" for unit in units]
            check_column("--type x=dec", fixed)
            check_column("--type x=dec", list(map(trimmed, fixed)))
    floats = [struct.unpack("d", random.randbytes(8))[0] for _ in range(3000)]
    floats += [random.uniform(-1, 1) * 10.0**n for n in range(-7, 19) for _ in range(200)]
    floats += [round(random.uniform(-1, 1) * 10**n, k) for n in range(9) for k in range(8) for _ in range(99)]
    floats += [2.0**n for n in range(-1074, 1024)] + [float(f"1e{n}") for n in range(-323, 309)] + [0.0, -0.0]
    floats = [x for x in floats if x - x == 0]
    check_column("--type x=float", [f"{x:.17e}" for x in floats], list(map(repr, floats)))
    plain = [trimmed(f"{Decimal(repr(x)):f}") for x in floats if 1e-25 < abs(x) < 1e25]
    check_column("--type x=float", plain)


def check_moments():
    """Two columns share values but not layouts, and more values come than the writer remembers."""
    start = datetime.datetime(1965, 1, 1)
    lines = ["iso,dotted,time,zoned,fine"]
    for _ in range(9000):
        day = start + datetime.timedelta(random.randrange(random.choice([40, 30000])))
        time = day + datetime.timedelta(seconds=random.choice([0, 86399, random.randrange(86400)]))
        fine = f"{time:%FT%T}.{random.choice([0, random.randrange(10**9)]):09}+05:30"
        lines.append(f"{day:%F},{day:%d.%m.%Y},{time:%F %T},{time:%FT%T}-08:00,{fine}")
    same(run("tv-write", "\n".join(lines)).splitlines(), lines)


def random_text():
    return "".join(random.choices(PIECES, k=random.randrange(5)))


class Cells(html.parser.HTMLParser):
    def __init__(self):
        super().__init__()
        self.cells, self.inside = [], False

    def handle_starttag(self, tag, attrs):
        assert not self.inside
        self.inside = tag in ("td", "th")
        self.cells += [""] * self.inside

    def handle_endtag(self, tag):
        self.inside = False

    def handle_data(self, data):
        if self.inside:
            self.cells[-1] += data


def check_text():
    names = [f"{i}{random_text()}z" for i in range(3)]
    rows = [[random_text() for _ in names] for _ in range(1500)]
    records = [dict(zip(names, row)) for row in rows]
    source = json.dumps(records)
    same(json.loads(run("tv-write --to json", source)), records)
    same(map(json.loads, run("tv-write --to ndjson", source).split("\n")[:-1]), records)
    for options, separator in ("", ","), ("--to tsv", "\t"), ("--sep ';'", ";"):
        # TSV refuses a row whose lines could each be one.
        kept = [row for row in rows if separator != "\t" or not {"\t", "\n"} <= set("".join(row))]
        kept_records = [dict(zip(names, row)) for row in kept]
        written = run(f"tv-write {options}", json.dumps(kept_records))
        same(csv.reader(io.StringIO(written, newline=""), delimiter=separator), [names, *kept])
        same(json.loads(run("tv-write --to json", written)), kept_records)
    page = Cells()
    page.feed(run("tv-write --to html", source))
    same(page.cells, [cell.replace("\x01", "␁") for row in [names, *rows] for cell in row])


def flatten(record, prefix=""):
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def random_record(i, unrest):
    """Records of one shape, from which a share of `unrest` departs in each way."""
    def odd():
        return random.random() < unrest

    members = {
        "i": i * random.choice([1, -1]),
        "text": "t" + (random_text() if odd() else "x" * random.randrange(40)),
        "user": {"ok": i % 3 == 0, "a rather long name for any key to have": {"score": i / 8}},
        "last": f"v{i}",
    }
    if odd():
        members["list"] = [1, {"a": random_text()}, []]
    pairs = [(key, None if odd() else value) for key, value in members.items() if not odd()]
    return dict(pairs[::-1] if odd() else pairs)


def check_json():
    for unrest in 0, 0.0001, 0.1:
        records = [random_record(i, unrest) for i in range(6000)]
        expected = [dict(flatten(record)) for record in records]
        tight = "".join(json.dumps(r, separators=",:", ensure_ascii=False) + "\n" for r in records)
        for source in tight, "\r\n".join(map(json.dumps, records)), json.dumps(records, indent=1):
            given = [dict(flatten(row)) for row in json.loads(run("tv-write --to json", source))]
            given = [row | {"list": json.loads(row["list"])} if "list" in row else row for row in given]
            same(given, expected)
            some = json.loads(run("tv-select last,i --to json", source))
            same(some, [{"last": row.get("last"), "i": row.get("i")} for row in expected])


def reject_repeats(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a repeated key")
    return dict(pairs)


def check_damage():
    """One changed byte among records of one shape: Python says whether the text is still JSON."""
    lines = [json.dumps({"a": i, "b": {"c": f"x{i}", "d": None}, "e": i / 4, "f": True}) for i in range(40)]
    for _ in range(150):
        damaged = list(lines)
        row = random.randrange(1, len(lines) - 1)
        at = random.randrange(1, len(lines[row]) - 1)
        byte = random.choice(["", *'":,{}0.-e \\x'])
        damaged[row] = lines[row][:at] + byte + lines[row][at + random.randrange(2):]
        done = subprocess.run(["tv-select", "-q", "b.c", "--to", "json"], input="\n".join(damaged), text=True,
                              capture_output=True)
        try:
            records = [json.loads(line, object_pairs_hook=reject_repeats) for line in damaged]
        except ValueError:
            assert done.returncode == 2 and re.search(f"line ({row + 1}|{row + 2}):", done.stderr), damaged
        else:
            given = [dict(flatten(row)).get("b.c") for row in json.loads(done.stdout)]
            same(given, [dict(flatten(record)).get("b.c") for record in records])


if __name__ == "__main__":
    random.seed(int(sys.argv[2]))
    globals()[f"check_{sys.argv[1]}"]()
