"""Holds tv-sql against other databases, and prints the queries whose rows differ.

    sql.py fixed [--pipeline]               those in data/sql, or their commands, against DuckDB's answers
    sql.py random SEED COUNT [--pipeline]   made-up queries over made-up tables with nulls, against SQLite
"""

import csv
import json
import random
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

from sql_maker import COLUMNS, QueryMaker, make_tables

FOLDER = Path(__file__).parents[1] / "data" / "sql"
NO_COMMANDS = re.compile(r"no tv-\* command spells .*: (one row|values|series|recursive|a table that is)")


def plain(value):
    """The same for equal values, however a database has typed or printed them."""
    if value is None:
        return ""
    try:
        return f"{float(value) + 0.0:.12g}"
    except ValueError:
        return "'" + re.sub(r"^(\d{4}-..-..)[T ]", r"\1 ", value).removesuffix(" 00:00:00")


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", input="")
    if done.returncode != 0:
        raise ValueError(done.stderr)
    return done.stdout


def difference(query, options, expected, folder=None):
    try:
        text = run(["tv-sql", *options, "--to", "ndjson", "--", query], folder)
        if "--pipeline" in options:
            text = run(["bash", "-c", text], folder)
    except ValueError as error:
        return None if NO_COMMANDS.search(str(error)) else f"{query}\n{error}"
    ours = [[plain(value) for value in json.loads(line).values()] for line in text.splitlines()]
    theirs = [[plain(value) for value in row] for row in expected]
    if not re.search(r"order by [^)]*$|order by \w+\(.*, id( limit.*)?$", query):
        ours, theirs = sorted(ours), sorted(theirs)
    if ours == theirs:
        return None
    a, b = next(((a, b) for a, b in zip(ours, theirs) if a != b), (f"{len(ours)} rows", len(theirs)))
    return f"{query}\n  gives {a}\n  not   {b}"


def check_fixed(options):
    tables = [f"--table={path.stem}={path.name}" for path in FOLDER.glob("*.csv")]
    queries = (FOLDER / "queries.sql").read_text("utf-8").splitlines()
    answers = (FOLDER / "answers.ndjson").read_text("utf-8").splitlines()
    assert len(queries) == len(answers)
    return [difference(q, tables + options, json.loads(a), FOLDER) for q, a in zip(queries, answers)]


def write_tables(tables, folder=Path()):
    """Gives the options that name them."""
    for table, rows in tables.items():
        with open(folder / f"{table}.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["id", *COLUMNS], *rows])
    return [f"--table={table}={folder / table}.csv" for table in tables]


def fill_database(database, tables):
    for table, rows in tables.items():
        database.execute(f"CREATE TABLE {table} (id BIGINT, k BIGINT, x BIGINT, s TEXT)")
        database.executemany(f"INSERT INTO {table} VALUES (?{', ?' * len(COLUMNS)})", rows)


def check_random(seed, count, *options):
    rng = random.Random(int(seed))
    tables = make_tables(rng)
    database = sqlite3.connect(":memory:")
    database.execute("PRAGMA case_sensitive_like = true")
    fill_database(database, tables)
    options = [*write_tables(tables), *options]
    queries = [QueryMaker(rng).query() for _ in range(int(count))]
    return [difference(query, options, database.execute(query).fetchall()) for query in queries]


def main(kind, *words):
    results = check_fixed(list(words)) if kind == "fixed" else check_random(*words)
    differences = [result for result in results if result]
    print(*differences, f"{len(results)} queries, {len(differences)} differ", sep="\n")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
