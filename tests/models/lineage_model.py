"""Holds why, why-not and receipts against a plain model, on seeded tables and pipelines.

    lineage_model.py traces|chains|receipts FIRST_SEED COUNT

A row of the model is (k, x, the set of input rows behind it). Every stage gives the columns k and x.
"""

import csv
import os
import random
import subprocess
import sys
from pathlib import Path

SETTINGS = [
    {},
    {"TV_THREADS": "1", "TV_BATCH_ROWS": "1"},
    {"TV_THREADS": "7", "TV_BATCH_ROWS": "3", "TV_SIMD": "scalar"},
    {"TV_MEMORY": "1M", "TV_BATCH_ROWS": "5"},
]
TYPES = "--type k=str --type x=int"


def text(rows):
    return [["" if cell is None else str(cell) for cell in row[:2]] for row in rows]


def save(path, rows):
    """Without a last line end, a last row of nulls is not taken for a spreadsheet's padding."""
    Path(path).write_text("\n".join(",".join(row) for row in [["k", "x"], *text(rows)]))


def table(rng, path, n_rows):
    rows = [
        (rng.choice([*"abcde", None]), rng.choice([*range(9), None]), {(path, row)})
        for row in range(1, n_rows + 1)
    ]
    save(path, rows)
    return rows


def groups(rows):
    found = {}
    for row in rows:
        found.setdefault(row[0], []).append(row)
    return found


def behind(rows):
    return set().union(*(row[2] for row in rows))


def total(rows):
    values = [row[1] for row in rows if row[1] is not None]
    return sum(values) if values else None


def keep(rng, rows, _):
    limit = rng.randrange(4)
    return f"tv-filter 'x >= {limit}'", [row for row in rows if row[1] is not None and row[1] >= limit]


def sort(rng, rows, _):
    top = rng.choice([None, 6])
    ordered = sorted(rows, key=lambda row: (row[1] is None, -(row[1] or 0)))
    return "tv-sort x:desc" + (f" --top {top}" if top else ""), ordered[:top]


def group(_rng, rows, _):
    return "tv-group --by k 'x=sum(x)'", [(k, total(same), behind(same)) for k, same in groups(rows).items()]


def join(rng, rows, files):
    kind, path = rng.choice(["inner", "left", "right", "full", "semi", "anti"]), rng.choice(list(files))
    right, result, command = files[path], [], f"tv-join {TYPES} --{kind} --by k {path}"
    for row in rows:
        matches = [other for other in right if row[0] is not None and other[0] == row[0]]
        if kind in ("semi", "anti"):
            result += [row] * (bool(matches) == (kind == "semi"))
        elif matches or kind in ("inner", "right"):
            result += [(row[0], total([row, other]), behind([row, other])) for other in matches]
        else:
            result.append(row)
    if kind in ("right", "full"):
        result += [other for other in right if other[0] is None or other[0] not in groups(rows)]
    if kind not in ("semi", "anti"):
        command += " | tv-mutate 'x=coalesce(x.x + x.y, x.x, x.y)' | tv-select k,x"
    return command, result


def choose(rng, rows, _):
    by_key = groups(rows)
    return rng.choice(
        [
            ("tv-head -n 7", rows[:7]),
            ("tv-tail -n 7", rows[-7:]),
            ("tv-slice 3:", rows[2:]),
            ("tv-distinct k", [same[0] for same in by_key.values()]),
            ("tv-assert 'n() > 0'", rows),
        ]
    )


def window(rng, rows, _):
    call, frame = rng.choice(
        [
            ("lag(x, 2)", lambda same, i: same[i - 2:i - 1] if i >= 2 else []),
            ("lead(x)", lambda same, i: same[i + 1:i + 2]),
            ("roll_sum(x, 2)", lambda same, i: same[max(i - 1, 0):i + 1]),
            ("cumsum(x)", lambda same, i: same[:i + 1]),
            ("lead(cumsum(x), 0) + max(x)", lambda same, i: same),
        ]
    )
    by_key, result = groups(rows), []
    for number, row in enumerate(rows):
        place = sum(earlier[0] == row[0] for earlier in rows[:number])
        result.append((*row[:2], behind([row, *frame(by_key[row[0]], place)])))
    return f"tv-mutate --by k 'w={call}' | tv-select k,x", result


def stack(rng, rows, files):
    path = rng.choice(list(files))
    return f"tv-bind {TYPES} {path}", rows + files[path]


def pipeline(rng):
    files = {path: table(rng, path, rng.randint(3, 9)) for path in ("a.csv", "b.csv", "c.csv")}
    first = rng.sample(list(files), rng.randint(1, 2))
    commands, rows = [f"tv-read {TYPES} {' '.join(first)}"], [row for path in first for row in files[path]]
    for step in rng.choices([keep, sort, group, join, join, choose, window, stack], k=rng.randint(1, 4)):
        command, rows = step(rng, rows, files)
        commands.append(command)
    written = " | ".join(commands)
    return written, rows, {path: rows for path, rows in files.items() if path in written}


def run(rng, *words, status=0):
    done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **rng.choice(SETTINGS)})
    assert done.returncode == status, done
    return list(csv.reader(done.stdout.splitlines()))[1:]


def ask(rng, rows, files, why, target):
    """why(number) gives the operands that name a row of the result, and target those that name the result."""
    for number, row in rng.sample(list(enumerate(rows, 1)), min(3, len(rows))):
        found = run(rng, "tv-audit", "why", *why(number), "--to", "csv")
        assert sorted((path, int(place)) for path, place in found) == sorted(row[2]), why(number)
    for path, place in rng.sample(sorted(behind(sum(files.values(), []))), 3):
        found = run(rng, "tv-audit", "why-not", f"{path}:{place}", target, "--to", "csv")
        reached = [["reached", str(number)] for number, row in enumerate(rows, 1) if (path, place) in row[2]]
        if reached:
            assert [line[:2] for line in found] == reached, (target, path, place)
        else:
            assert found and all(line[0] == "dropped" and line[5] for line in found), (target, path, place)


def traces(rng):
    written, rows, files = pipeline(rng)
    assert run(rng, "bash", "-c", written + " --to csv") == text(rows), written
    ask(rng, rows, files, lambda number: [str(number), written], written)


def chains(rng):
    """The same pipeline, cut into recipes that meet in files."""
    written, rows, files = pipeline(rng)
    script, *stages = written.split(" | ")
    for number, stage in enumerate(stages):
        path = f"step{number}.{rng.choice(['tv', 'parquet', 'arrow', 'tv.zst'])}"
        cuts = [f" -o {path}; tv-read {path} | ", f" | tee kept{number}.tv | ", " 2>> log | ", " | "]
        script += rng.choice(cuts) + stage
    os.environ["TV_RECEIPTS"] = "receipts"
    print(script)
    run(rng, "tv-plan", "-c", script + " -o out.parquet")
    assert run(rng, "tv-write", "-i", "out.parquet") == text(rows)
    run(rng, "tv-audit", "verify", "out.parquet", "--to", "csv")
    ask(rng, rows, files, lambda number: [f"out.parquet:{number}"], "out.parquet")


def receipts(rng):
    written, _, files = pipeline(rng)
    for receipt in ("first.json", "second.json"):
        run(rng, "tv-plan", "--run", "--receipt", receipt, written + " -o out.csv")
    assert Path("first.json").read_bytes() == Path("second.json").read_bytes(), written
    checks = run(rng, "tv-audit", "verify", "first.json", "--to", "csv")
    assert checks[-1][:3] == ["output", "out.csv", "true"]
    path, rows = rng.choice(list(files.items()))
    changed = rng.randrange(len(rows))
    rows[changed] = (rows[changed][0], 9)
    save(path, rows)
    found = run(rng, "tv-audit", "verify", "first.json", "--to", "csv", status=1)
    assert found[-1][:3] == ["input", path, "false"], written


if __name__ == "__main__":
    for seed in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        {"traces": traces, "chains": chains, "receipts": receipts}[sys.argv[1]](random.Random(seed))
