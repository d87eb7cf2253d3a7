"""What a pipeline drops is in no output's bytes.

    leaks.py SEED

Every value of the table is a random marker, which no compression shortens. Each way of dropping rows or a
column is followed by one other verb and one way of writing, in turn, so that all of each occur.
"""

import gzip
import itertools
import os
import random
import struct
import subprocess
import sys
from pathlib import Path

N_ROWS, N_KEPT = 24, 12
# Each leaves only the first rows, whose `keep` is 1.
DROPS = [
    "tv-filter 'keep == 1'",
    "tv-filter --arg who={secret} '--arg=too=it is {secret}' 'keep == 1 && long != @who && long != @too'",
    "tv-read --arg who={secret} --where 'keep == 1 && short != @who'",
    f"tv-head -n {N_KEPT}",
    "tv-mutate 'long=list_of(long, short)' 'few=list_of(few)' | tv-unnest few | tv-filter 'keep == 1'",
    f"tv-slice 1:{N_KEPT}",
    f"tv-sort id:desc | tv-tail -n {N_KEPT}",
    f"tv-sort id --top {N_KEPT}",
    "tv-distinct 'k=if_else(keep == 1, id, 1)'",
    "tv-join --by keep kept.csv",
    "tv-join --semi --by keep <(tv-filter --arg who={secret} 'str(keep) != @who' -i kept.csv)",
    "tv-sql --arg who={secret} 'select *, long = @who as same from stdin where keep = 1'",
    "tv-mutate " + " ".join(f"'{c}=if_else(keep == 1, {c}, null)'" for c in "short long few odd n x".split()),
    "tv-select id,keep | tv-join --left --by id <(tv-read {source} --where 'keep == 1' --columns id,short:x)",
]
VERBS = [
    "tv-read",
    "tv-assert 'id > 0'",
    "tv-bind kept.csv",
    "tv-describe",
    "tv-diff --by id none.csv -",
    "tv-distinct",
    "tv-filter 'id > 0'",
    "tv-group --by short,long,few 'n=max(n)' 'x=first(x)'",
    "tv-head -n 99",
    "tv-join --left --by keep kept.csv",
    "tv-longer short,long",
    "tv-complete short,few",
    "tv-group --by keep 'long=list(long)' 'few=list(few)' | tv-unnest few",
    "tv-separate long --into a,b --delim e --too-few start --too-many merge --keep",
    "tv-sort few --top 9 --ties",
    "tv-group --by short,long,few --totals",
    "tv-mutate 'up=str_c(long, \"!\")' 'before=lag(few)'",
    "tv-relocate x",
    "tv-rename z=x",
    "tv-sample -n 9 --seed 1",
    "tv-select short:x",
    "tv-slice 1:99",
    "tv-sort long",
    "tv-sql 'select * from stdin'",
    "tv-tail -n 99",
    "tv-wider --by id,short,long --names-from few --values-from n",
    "tv-audit --tee",
]
WRITES = [
    *(f"-o out.{extension}" for extension in "tv parquet arrow arrows tv.gz csv json html".split()),
    "> out.tv",
    "| cat > out",
    "| gzip > out.gz",
    "| tee out | tv-write > /dev/null",
    "| tv-write --to parquet | cat > out",
    *(f"| tv-split --rows 5 'out{{part}}.{extension}'" for extension in ("tv", "parquet", "arrow")),
    "| tv-write --to tv | cat > out",
]


def word(rng, size):
    return "".join(rng.choices("ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ", k=size))


def make_table(rng):
    """Writes t.csv, and gives the markers of the kept rows and of the dropped ones."""
    lines, markers = ["id,keep,short,long,few,odd,n,x,column"], {True: set(), False: set()}
    few = {True: [word(rng, 12), word(rng, 20)], False: [word(rng, 12), word(rng, 20)]}
    for row in range(N_ROWS):
        kept = row < N_KEPT
        texts = [word(rng, 10), word(rng, 40), rng.choice(few[kept])]
        n, x = rng.randrange(2**61, 2**62) * rng.choice([-1, 1]), rng.uniform(1e20, 1e22)
        column = word(rng, 12)
        odd = word(rng, 10) if row == N_ROWS - 1 else row  # what a schema quotes to say why this is text
        lines.append(",".join(map(str, [row + 1, int(kept), *texts, odd, n, x, column])))
        markers[kept] |= {text[:10].encode() for text in texts + [str(n), str(x)]}
        markers[kept] |= {struct.pack("<q", n), struct.pack("<d", x)}
        markers[False].add(column.encode())
    markers[False].add(odd.encode())
    Path("t.csv").write_text("\n".join(lines) + "\n")
    Path("none.csv").write_text(lines[0].removesuffix(",column") + "\n")
    Path("kept.csv").write_text("keep\n1\n")
    return markers[True], markers[False]


def written(command, planned=False, **settings):
    shell = ["tv-plan" if planned else "bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(shell, capture_output=True, env={**os.environ, **settings})
    assert done.returncode == ("tv-diff" in command), (command, done.stderr)
    data = b""
    for path in Path().glob("out*"):
        data += gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        path.unlink()
    return data


def found(markers, data):
    return [marker for marker in markers if marker in data]


def main(seed):
    rng = random.Random(seed)
    kept, dropped = make_table(rng)
    secret = word(rng, 14)
    dropped.add(secret.encode())
    sources = ["t.csv", "t.tv", "t.parquet", "t.arrow"]
    written("; ".join(f"tv-read t.csv -o {source}" for source in sources[1:]))
    factors = ["", "| tv-mutate 'few=factor(few)' 'long=fct_infreq(long)'"]
    assert found(dropped, written("tv-filter 'keep == 1' -i t.csv --keep-hidden | gzip > out.gz"))

    lists = [rng.sample(choices, len(choices)) for choices in (DROPS, VERBS, WRITES)]
    n_runs, n_with_kept = 4 * len(VERBS), 0
    for drop, verb, write in itertools.islice(zip(*map(itertools.cycle, lists)), n_runs):
        source = rng.choice(sources)
        stages = f"{drop} | {verb}".format(secret=secret, source=source)
        command = f"tv-read {source} {rng.choice(factors)} | tv-select --drop column | {stages} {write}"
        data = written(command, rng.random() < 0.3, TV_BATCH_ROWS=rng.choice(["5", "8192", "8192"]))
        assert data and not found(dropped, data), (command, found(dropped, data))
        n_with_kept += bool(found(kept, data))
    assert n_with_kept > n_runs * 0.9


main(int(sys.argv[1]))
