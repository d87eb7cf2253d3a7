"""Random tables, saved in several formats. A schema maps names to kinds of value."""
import csv
import gzip
import subprocess

WORDS = ["a", "b", "c", "A", "ab", "", "é", "x,y", 'say "hi"', "a longer text than fits in a cell", "7", "12"]
FLOATS = ["1e16", "-1e16", "0.123456", "-0.0", "0.0", "2.5e-3", "1.0", "3.0", "NaN", "Inf"]
VALUES = {
    "int": lambda rng, spread: str(rng.randrange(-2, spread)),
    "dec": lambda rng, spread: f"{rng.randrange(-100, 50 * spread, 50) / 100:.2f}",
    "float": lambda rng, spread: rng.choice(FLOATS) if rng.random() < 0.3 else f"{rng.uniform(-5, 9):.6f}",
    "str": lambda rng, spread: rng.choice(WORDS) if spread < 20 else f"w{rng.randrange(spread)}",
    "date": lambda rng, spread: f"2024-{rng.randrange(1, 4):02}-{rng.randrange(1, min(spread, 28) + 1):02}",
    "bool": lambda rng, spread: rng.choice(["true", "false"]),
}
LEFT = {"k": "int", "g": "str", "x": "int", "unit price": "dec", "f": "float", "d": "date", "b": "bool",
        "s": "str"}
RIGHT = {"k": "int", "g": "str", "x": "dec", "w": "int", "d": "date", "S": "str"}


def column(rng, kind, n_rows):
    spread, null_share = rng.choice([3, 6, 15, 200]), rng.choice([0, 0, 0.1, 0.4])
    values = [None if rng.random() < null_share else VALUES[kind](rng, spread) for _ in range(n_rows)]
    # A late surprise is what a guess, or a shard on its own, gets wrong.
    if n_rows and rng.random() < 0.15:
        values[-1] = {"int": "0.5", "dec": "0.125", "str": "two\nlines, " * 9}.get(kind)
    return values


def save(path, names, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([names, *rows])


def make_tables(rng, folder):
    """Writes the left table as t.*, and in three parts, and the right one as u.csv and u.tv."""
    n_rows = rng.choice([0, 1, 5, 20, 20, 60, 60, 300, 300, 1500, 9000])
    rows = list(zip(*(column(rng, kind, n_rows) for kind in LEFT.values())))
    save(folder / "t.csv", LEFT, rows)
    cuts = [0, *sorted(rng.randint(0, n_rows) for _ in range(2)), n_rows]
    for part in range(3):
        save(folder / f"t{part}.csv", LEFT, rows[cuts[part]:cuts[part + 1]])
    (folder / "t1.csv.gz").write_bytes(gzip.compress((folder / "t1.csv").read_bytes()))
    n_right = rng.choice([0, 3, 8, 8, 25])
    save(folder / "u.csv", RIGHT, zip(*(column(rng, kind, n_right) for kind in RIGHT.values())))
    script = "for f in t.parquet t.arrow t.ndjson u.tv; do tv-read ${f%.*}.csv -o $f; done\n" \
             "TV_BATCH_ROWS=16 tv-read t.csv -o t.tv"
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    return n_rows
