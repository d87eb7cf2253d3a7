"""Runs jobs over tables of awkward shapes under a small memory limit.

Each must stay below a peak, and give the bytes that it gives with plenty of memory and one thread.
Usage: shapes.py [--scale X] [--memory MB] [--peak MB] [--report] SHAPE [PATTERN]
"""
import argparse
import hashlib
import json
import os
import random
import re
import resource
import subprocess
import sys


def write(path, lines):
    with open(path, "w") as file:
        file.writelines(line + "\n" for line in lines)


def texts(path, n_rows, length_of, changed_every=0):
    """The cells are all different, hardly compress, and share their first third."""
    maker = random.Random(1)
    noise = "".join(maker.choices("abcdefghijklmnopqrstuvwxyz ", k=1 << 16)) * 20

    def row(i):
        length, start = length_of(i), i * 7919 % 65521
        mark = "y" if changed_every and i % changed_every == 0 else "x"
        cell = noise[:length // 3] + noise[start:start + length - length // 3] + f"-{i}{mark}"
        return f"{i},{i * 7919 % n_rows},{i % 7},{cell}"

    write(path, ["id,k,g,t"])
    with open(path, "a") as file:
        file.writelines(row(i) + "\n" for i in range(n_rows))


def text_tables(n_rows, length_of):
    texts("a.csv", n_rows, length_of)
    texts("b.csv", n_rows, length_of, 3)
    write("ids.csv", ["id,n"] + [f"{i * 31 % n_rows},{i}" for i in range(n_rows)])


def long_cells(scale):
    text_tables(int(12000 * scale), lambda i: 30000)


def rare_long_cells(scale):
    text_tables(int(120000 * scale), lambda i: 600000 if i % 200 == 1 else 20)


def many_columns(scale):
    n_columns = int(20000 * scale)
    for path, step in ("a.csv", 1), ("b.csv", 2):
        with open(path, "w") as file:
            file.write("id,k,g," + ",".join(f"c{c}" for c in range(n_columns)) + "\n")
            for i in range(300):
                cells = ",".join(str((i * c + (c == i) * step) % 9973) for c in range(n_columns))
                file.write(f"{i},{i * 77 % 300},{i % 7},{cells}\n")
    write("ids.csv", ["id,n"] + [f"{i * 31 % 300},{i}" for i in range(300)])


def own_keys(scale):
    n_rows = int(8000 * scale)
    write("a.ndjson", (json.dumps({"id": i, f"k{i}": i if i % 2 else f"v{i}"}) for i in range(n_rows)))


def many_files(scale):
    for folder in "own", "same":
        os.mkdir(folder)
    for i in range(int(5000 * scale)):
        write(f"own/{i:05}.csv", [f"id,a{i},b{i}", f"{i},1,x"])
        write(f"same/{i:05}.csv", ["id,a,b"] + [f"{i},{j},x" for j in range(20)])
    write("a.csv", ["id", "-1"])


def one_group(scale):
    n_rows = int(4000000 * scale)
    with open("a.csv", "w") as file:
        file.write("id,k,g,t\n")
        file.writelines(f"{i},{i * 7919 % n_rows},1,t{i * 31 % n_rows}\n" for i in range(n_rows))
    write("ids.csv", ["g,n", "1,1"])


ANY_TABLE = """
sort: tv-sort k -i a.csv -o out.csv
sort piped: tv-read a.csv | tv-sort k | tv-write -o out.csv
sort planned: tv-plan --run 'tv-read a.csv | tv-sort k | tv-write -o out.parquet'
parquet: tv-read a.csv -o out.parquet
parquet piped: cat a.csv | tv-read | tv-write -o out.parquet
parquet back: tv-read a.csv -o x.parquet && tv-sort k -i x.parquet -o out.csv
arrow back: tv-read a.csv -o x.arrow && tv-sort k -i x.arrow -o out.arrow
stream back: tv-read a.csv -o x.tv && tv-sort k -i x.tv -o out.csv
json back: tv-read a.csv -o x.ndjson && tv-read x.ndjson -o out.csv
zstd back: tv-read a.csv -o x.csv.zst && tv-read x.csv.zst -o out.csv
distinct: tv-distinct -i a.csv -o out.csv
distinct piped: tv-read a.csv | tv-distinct | tv-write -o out.csv
diff: tv-diff --by id a.csv b.csv -o out.csv || test $? = 1
diff piped: tv-read a.csv | tv-diff --by id - b.csv | tv-write -o out.csv; test -s out.csv
join: tv-join b.csv --by id -i a.csv -o out.csv
join piped: tv-read a.csv | tv-join b.csv --by id | tv-write -o out.csv
join planned: tv-plan --run 'tv-read a.csv | tv-join b.csv --by id | tv-write -o out.csv'
lookup: tv-join a.csv --by id -i ids.csv -o out.csv
range join: tv-sql 'select * from "ids.csv" i join "a.csv" a on a.id >= i.n and a.id < i.n + 2' -o out.csv
top: tv-sort k -i a.csv | tv-head -n 200 -o out.csv
tail: tv-tail -n 5000 -i a.csv -o out.csv
tail by: tv-tail -n 1000 --by g -i a.csv -o out.csv
sample: tv-sample -n 250 --seed 1 -i a.csv -o out.csv
window: tv-mutate --by g 'r=min_rank(k)' 's=sum(k)' -i a.csv -o out.csv
describe: tv-describe -i a.csv -o out.csv
complete: tv-complete id -i a.csv -o out.csv
split: tv-split --by g 'parts/{g}.parquet' -i a.csv && cat parts/*.parquet > out.bin
beside: tv-select -i a.csv id --to csv | tv-rename j=id | tv-bind --beside b.csv -o out.csv
digest: tv-audit digest -i a.csv > out.txt
"""

TEXT = """
sort by text: tv-sort t -i a.csv -o out.csv
top by text: tv-plan --run 'tv-read a.csv | tv-sort t | tv-head -n 5000 | tv-write -o out.csv'
group by text: tv-group --by t 'n=n()' -i a.csv -o out.csv
join by text: tv-join b.csv --by t -i a.csv -o out.csv
first: tv-group --by k 'f=first(t)' 'm=max(t)' -i a.csv -o out.csv
count distinct: tv-group --by g 'n=n_distinct(t)' -i a.csv -o out.csv
mode: tv-group --by g 'm=mode(t)' -i a.csv -o out.csv
lag: tv-mutate --by g 'p=lag(t)' -i a.csv -o out.csv
moving: tv-sql 'select max(t) over (order by k rows 3 preceding) m from "a.csv"' -o out.csv
rank by text: tv-mutate 'r=min_rank(t)' -i a.csv -o out.csv
upper: tv-sort k -i a.csv | tv-mutate 'u=str_to_upper(t)' -o out.csv
separate: tv-separate t --into a,b --delim - -i a.csv -o out.csv
longer: tv-longer k,g -i a.csv -o out.csv
wider: tv-select id,g,t -i a.csv | tv-wider --names-from g --values-from t -o out.csv
union: tv-sql 'select t from "a.csv" union select t from "b.csv"' -o out.csv
workbook: tv-mutate 't=str_sub(t, 1, 30000)' -i a.csv | tv-head -n 1000000 -o x.xlsx && \
    tv-read x.xlsx -o out.csv
"""

WIDE = """
across: tv-mutate --across 'c*' '{col}={col} + 1' -i a.csv -o out.csv
across window: tv-mutate --by g --across 'c*' '{col}={col} - mean({col})' -i a.csv -o out.csv
across lag: tv-mutate --across 'c*' '{col}=lag({col})' -i a.csv -o out.csv
across rank: tv-mutate --across 'c*' '{col}=min_rank({col})' -i a.csv -o out.csv
across moving: tv-mutate --across 'c*' '{col}=roll_mean({col}, 3)' -i a.csv -o out.csv
across group: tv-group --by g --across 'c*' '{col}=sum({col} * 2)' -i a.csv -o out.csv
across median: tv-group --by g --across 'c*' '{col}=median({col})' -i a.csv -o out.csv
select: tv-select 'c*,id' -i a.csv | tv-relocate id -o out.csv
longer: tv-longer 'c*' -i a.csv -o out.csv
wider: tv-longer 'c*' -i a.csv | tv-wider -o out.csv
bind: tv-bind b.csv -i a.csv -o out.csv
sql: tv-sql 'select * from "a.csv" union select * from "b.csv" order by k' -o out.csv
"""

SPARSE = """
parquet: tv-read a.ndjson -o out.parquet
parquet piped: tv-read a.ndjson | tv-write -o out.parquet
parquet planned: tv-plan --run 'tv-read a.ndjson | tv-write -o out.parquet'
parquet back: tv-read a.ndjson -o x.parquet && tv-read x.parquet -o out.csv
arrow: tv-read a.ndjson -o out.arrow
stream back: tv-read a.ndjson -o x.tv && tv-read x.tv -o out.csv
sort: tv-sort id:desc -i a.ndjson -o out.csv
distinct: tv-distinct -i a.ndjson -o out.csv
describe: tv-describe -i a.ndjson -o out.csv
"""

FILES = """
read own: tv-read own -o out.parquet
count own: tv-read own | tv-group 'n=n()' -o out.csv
read same: tv-read same -o out.csv
bind own: tv-bind own/* -i a.csv -o out.parquet
bind same: tv-bind same/* -i a.csv -o out.csv
split: tv-read same | tv-split --by id 'parts/{id}.parquet' && tv-read parts -o out.csv
zipped: tv-read same | tv-split --by id 'zipped/{id}.csv.gz' && tv-bind zipped/*.gz -i a.csv -o out.csv
"""

GROUP = """
holistic: tv-group --by g 'm=median(k)' 'n=n_distinct(t)' 'o=mode(k)' -i a.csv -o out.csv
window: tv-mutate --by g 'r=min_rank(k)' 'p=lag(t)' 's=cumsum(k)' -i a.csv -o out.csv
moving: tv-sql 'select median(k) over (partition by g order by k rows 99 preceding) m from "a.csv"' -o out.csv
join: tv-join a.csv --by g -i ids.csv -o out.csv
top by: tv-sort k -i a.csv | tv-head -n 1000000 --by g -o out.csv
tail by: tv-tail -n 5 --by g -i a.csv -o out.csv
sample by: tv-sample -n 1000000 --by g --seed 1 -i a.csv -o out.csv
complete: tv-complete k --by g -i a.csv -o out.csv
describe: tv-describe -i a.csv -o out.csv
"""

SHAPES = {
    "long-cells": (long_cells, ANY_TABLE + TEXT),
    "rare-long-cells": (rare_long_cells, ANY_TABLE + TEXT),
    "many-columns": (many_columns, ANY_TABLE + WIDE),
    "own-keys": (own_keys, SPARSE),
    "many-files": (many_files, FILES),
    "one-group": (one_group, GROUP),
}


def run(command, settings):
    """Gives the digest of the output, or None after a failure, and what the largest process used."""
    process = subprocess.Popen(["bash", "-o", "pipefail", "-c", command], env={**os.environ, **settings})
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    digest = hashlib.sha1()
    outputs = [name for name in os.listdir() if name.startswith("out.")]
    for name in outputs:
        with open(name, "rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                digest.update(block)
        os.remove(name)
    return digest.digest() if status == 0 and outputs else None, usage


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--memory", type=int, default=32)
    parser.add_argument("--peak", type=int, default=96, help="0 for any")
    parser.add_argument("--report", action="store_true", help="print each job's costs, and compare no bytes")
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("pattern", nargs="?", default="")
    args = parser.parse_args()
    make, listed = SHAPES[args.shape]
    jobs = [line.split(": ", 1) for line in listed.splitlines() if line]
    jobs = [(name, command) for name, command in jobs if re.search(args.pattern, name)]
    if not os.path.exists("made"):
        make(args.scale)
        write("made", [])
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024 if args.scale >= 1 else 400,) * 2)

    n_failed = 0
    for name, command in jobs:
        digest, usage = run(command, {"TV_MEMORY": f"{args.memory}M", "TV_THREADS": "2"})
        peak = usage.ru_maxrss * 1024 // 10**6
        problem = "fails" if not digest else "takes too much" if 0 < args.peak < peak else ""
        roomy = {"TV_MEMORY": "2G", "TV_THREADS": "1"}
        if not problem and not args.report and run(command, roomy)[0] != digest:
            problem = "gives other bytes"
        if problem or args.report:
            print(f"{name:16} {peak:5} MB {usage.ru_utime:6.2f} s {problem}", flush=True)
        n_failed += bool(problem)
    sys.exit(n_failed > 0 or not jobs)


main()
