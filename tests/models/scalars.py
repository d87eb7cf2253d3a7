"""Holds every scalar function against R's answers in data/scalars, and prints the cases that differ.

    scalars.py whole|repeated|single|empty

The table is read as it is; repeated, so that its text is in dictionaries; a row at a time; or without rows.
"""

import json
import math
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "data" / "scalars"
TYPES = "--type s,re,w,money=str --type i,j=int --type x,y=float"


def fields(name):
    return [line.split("\t") for line in (FOLDER / name).read_text("utf-8").splitlines()]


CASES = fields("cases.tsv")
ANSWERS = {line[0]: line[1:] for line in fields("answers.tsv")}
N_ROWS = len(ANSWERS[CASES[0][1]])


def run(command, *words, given=None):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command, "bash", *words], input=given, cwd=FOLDER,
                          stdout=subprocess.PIPE, check=True).stdout


def agrees(kind, ours, theirs):
    if ours is None or theirs == "NA":
        return ours is None and theirs == "NA"
    if kind in ("int", "dec", "float"):
        a, b = float(ours), float(theirs)
        return math.isclose(a, b, rel_tol=1e-14) or (math.isnan(a) and math.isnan(b))
    return theirs == (ours.replace(" ", "T")[:19] if kind == "time" else ours)


def check(source, rows):
    assignments = [f"c{i}={case[1]}" for i, case in enumerate(CASES)]
    table = run(f'{source} | tv-mutate -- "$@" | tv-select "c*"', *assignments)
    kinds = [column["type"] for column in json.loads(run("tv-audit schema --to json", given=table))]
    lines = run("tv-mutate --across '*' '{col}=str({col})' --to ndjson", given=table).splitlines()
    assert len(lines) == len(rows) and len(kinds) == len(CASES)
    results = [json.loads(line) for line in lines]
    for i, (kind, expression, *_) in enumerate(CASES):
        if not kinds[i].startswith(kind):
            yield f"{expression} is {kinds[i]}, not {kind}"
        for row, result in zip(rows, results):
            if not agrees(kind, result[f"c{i}"], ANSWERS[expression][row]):
                yield f"{expression}, row {row + 1}: {result[f'c{i}']!r}, not {ANSWERS[expression][row]!r}"


def main(form):
    read, rows = f"tv-read {TYPES} values.csv", list(range(N_ROWS))
    sources = {
        "whole": [(read, rows)],
        "repeated": [(f"(cat values.csv{'; tail -n +2 values.csv' * 39}) | tv-read {TYPES}", rows * 40)],
        "single": [(f"{read} | tv-slice {row + 1}:{row + 1}", [row]) for row in rows],
        "empty": [(f"{read} | tv-filter false", [])],
    }
    differences = sorted({line for source in sources[form] for line in check(*source)})
    print(*differences, f"{len(CASES)} cases, {len(differences)} differences", sep="\n")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
