"""Holds why and why-not against their meaning, for each verb and each form of SQL, on seeded tables.

    lineage_replay.py FIRST_SEED COUNT

The pipeline, run on only the rows that why names, gives that row again, and why-not says that a row reached
exactly those that why lists it for. Each seed takes the next form.
"""

import csv
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

READ = "tv-read --schema types.csv"
RIGHT = f"<({READ} u.csv)"
VERBS = [
    "tv-filter 'x > 2'",
    "tv-sort x:desc --top 3 --ties",
    "tv-distinct k",
    "tv-tail -n 3",
    "tv-sample -n 20 --seed 1",
    "tv-rename --clean | tv-relocate x",
    "tv-longer x,y",
    "tv-group --by k 's=sum(x)' 'm=arg_max(id, y)' 'd=n_distinct(x)'",
    "tv-group --by k,y 's=sum(x)' --totals",
    "tv-group --by k,y 'x=sum(x)' | tv-mutate 'c=\"v\"' | tv-wider --names-from c --values-from x",
    "tv-select x | tv-describe",
    "tv-mutate 'n=row_number()'",
    "tv-mutate --by k 'n=row_number()' 'c=cumsum(x)'",
    "tv-sort y,id | tv-mutate --by k 'n=row_number()' | tv-filter 'n <= 2'",
    "tv-mutate --by k 'r=min_rank(x)' 'f=fill_down(y)'",
    "tv-mutate 'a=lag(x)' 'b=roll_sum(x, 3)' 'c=lead(y)'",
    "tv-mutate 'p=str_c(str(id), \"-\", str(id))' | tv-separate p --into a,b --delim -",
    f"tv-bind {RIGHT}",
    f"tv-join --left --by k {RIGHT}",
    f"tv-join --full --by k,x {RIGHT}",
    f"tv-join --upsert --by id {RIGHT}",
    f"tv-rename a=x | tv-join --left --where 'a >= lo && a <= hi' <({READ} u.csv | tv-rename lo=x hi=y)",
    f"tv-join --left --by k --asof x {RIGHT}",
]
QUERIES = [
    "select t.id, u.id from t left join u on t.x between u.x and u.y",
    "select t.id, u.id from t left join u on t.k = u.k and t.x < u.x",
    "select t.id, u.id from t full join u on t.x < u.x and t.y > u.y",
    "select t.id, u.id from t right join u on t.x + u.y = 7",
    "select t.id, u.id, v.id from t, u, u v where t.k = u.k and u.x = v.y",
    "select t.id, u.id from t asof left join u on t.k = u.k and t.x >= u.x",
    "select id, row_number() over () from t",
    "select id, row_number() over (order by x desc, id) from t",
    "select id, row_number() over (partition by k order by y, id) n from t qualify n <= 2",
    "select id, rank() over (order by x), dense_rank() over (partition by k order by y desc) from t",
    "select id, ntile(3) over (order by x, id), cume_dist() over (order by y) from t",
    "select id, lag(x) over (order by y, id), lead(x) over (partition by k order by id desc) from t",
    "select id, sum(x) over (order by y range between 1 preceding and 2 following) from t",
    "select id, sum(x) over (order by y groups between 1 preceding and current row) from t",
    "select id, sum(x) over (order by y), last_value(x) over (order by id rows 2 preceding) from t",
    "select distinct on (k) k, x from t order by k, x desc",
    "select k, y, sum(x), grouping(k, y) from t group by cube (k, y)",
    "select k, count(distinct x), sum(y) filter (where x > 2) from t group by all having count(*) > 1",
    "select id, (select sum(u.x) from u where u.k = t.k) from t",
    "select id, (select count(*) from u where u.x < t.x) from t",
    "select id, x - (select min(x) from u) from t",
    "select id, exists (select 1 from u where u.x = t.y), x in (select y from u) from t",
    "select t.id, l.m from t, lateral (select max(u.y) m from u where u.x > t.x) l",
    "select k, x from t union select k, x from u",
    "select k, x from t union all select k, y from u order by 2 limit 5",
    "select k, x from t except select k, x from u",
    "with s as (select k, sum(x) n from t group by k) select * from s a join s b on a.n < b.n",
    "with recursive r(id, n) as (select id, x from t union all select id, n - 3 from r where n > 2) from r",
]
# Rows that only decide another's fate are not behind it, so these cannot be replayed.
GATED = [
    f"tv-join --semi --by k {RIGHT}",
    "tv-filter --by k 'x > mean(x)'",
    "tv-slice 3:5",
    "tv-complete k,y",
    f"tv-bind --beside <({READ} u.csv | tv-select z=x)",
    f"tv-diff --by id - {RIGHT}",
]
SQL = "tv-sql --schema types.csv --table t=t.csv --table u=u.csv "
FORMS = [(f"{READ} t.csv | {stages}", stages in VERBS) for stages in VERBS + GATED]
FORMS += [(SQL + shlex.quote(query), True) for query in QUERIES]
FORMS += [(SQL + "'select k from t intersect select k from u'", False)]
N_ROWS = 7


def save(tables):
    for path, rows in tables.items():
        Path(path).write_text("".join(f"{row}\n" for row in ["id,k,x,y", *rows]))


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0 or (done.returncode == 1 and not done.stderr), done
    return list(csv.reader(done.stdout.splitlines()))[1:]


def check(rng, pipeline, can_replay):
    def number():
        return rng.choice([*range(7), ""])

    tables = {
        path: [f"{first + i},{rng.choice([*'abc', ''])},{number()},{number()}" for i in range(N_ROWS)]
        for path, first in (("t.csv", 1), ("u.csv", 5))
    }
    save(tables)
    result = run("bash", "-c", pipeline + " --to csv")
    behind = [
        {(path, int(row)) for path, row in run("tv-audit", "--to=csv", "why", str(number), pipeline)}
        for number in range(1, len(result) + 1)
    ]
    for path in [path for path in tables if re.search(rf"(?<![=\w]){path[0]}\b(?!=)", pipeline)]:
        row = rng.randint(1, N_ROWS)
        found = run("tv-audit", "--to=csv", "why-not", f"{path}:{row}", pipeline)
        reached = [["reached", str(n)] for n, rows in enumerate(behind, 1) if (path, row) in rows]
        assert [line[:2] for line in found] == (reached or [["dropped", ""]] * max(len(found), 1)), found
    for place in rng.sample(range(len(result)), min(3, len(result)) if can_replay else 0):
        save({p: [row for i, row in enumerate(rows, 1) if (p, i) in behind[place]]
              for p, rows in tables.items()})
        assert result[place] in run("bash", "-c", pipeline + " --to csv"), (result[place], behind[place])


if __name__ == "__main__":
    Path("types.csv").write_text("name,type\nid,int\nk,str\nx,int\ny,int\n")
    n_failed = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        try:
            check(random.Random(seed), *FORMS[seed % len(FORMS)])
        except AssertionError as failure:
            print(f"seed {seed}: {FORMS[seed % len(FORMS)][0]}: {failure}")
            n_failed += 1
    sys.exit(n_failed > 0)
