"""Random nested tables go round pyarrow, DuckDB and us. Run by `make test-peers`; ROUNDS says how many."""

import datetime
import decimal
import json
import os
import math
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from test_formats import read_ipc

ROUNDS = int(os.environ.get("ROUNDS", "60"))
WORDS = ["", "a", "NA", "null", "é東😀", 'say "hi"\\', "two\nlines", "[1, 2]", "12", "x" * 40, "\\x41"]
NAMES = ["a", "b", "c", "key", "a long name of a member", "é", "p.q", 'q"', "list", "element"]
EPOCH = datetime.datetime(1970, 1, 1)
LEAVES = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    pa.int64(): lambda rng: rng.choice([rng.randrange(9), rng.randrange(-(2**63), 2**63)]),
    pa.int16(): lambda rng: rng.randrange(-300, 300),
    pa.float64(): lambda rng: rng.choice([rng.uniform(-9, 9), 1e300, -0.0, 5e-324, math.inf, math.nan]),
    pa.string(): lambda rng: rng.choice(WORDS) + rng.choice(["", str(rng.randrange(999))]),
    pa.binary(): lambda rng: rng.choice([rng.randbytes(rng.randrange(20)), rng.choice(WORDS).encode()]),
    pa.decimal128(12, 3): lambda rng: decimal.Decimal(rng.randrange(-(10**11), 10**11)).scaleb(-3),
    pa.decimal128(28, 2): lambda rng: decimal.Decimal(rng.randrange(-(10**27), 10**27)).scaleb(-2),
    pa.date32(): lambda rng: datetime.date.fromordinal(rng.randrange(1, 3000000)),
    pa.timestamp("us"): lambda rng: EPOCH + datetime.timedelta(microseconds=rng.randrange(-(10**16), 10**16)),
}


def random_type(rng, depth):
    kind = rng.choice(["leaf", "list", "list", "struct", "map"]) if depth else "leaf"
    if kind == "list":
        return rng.choice([pa.list_, pa.large_list])(random_type(rng, depth - 1))
    if kind == "struct":
        return pa.struct([(name, random_type(rng, depth - 1))
                          for name in rng.sample(NAMES, rng.randint(1, 3))])
    if kind == "map":
        return pa.map_(pa.string(), random_type(rng, depth - 1))
    return rng.choice(list(LEAVES))


def random_value(rng, kind, null_share, in_list=False):
    if rng.random() < null_share:
        return None
    if pa.types.is_map(kind):
        keys = rng.sample(WORDS, rng.randrange(4))
        return [(key, random_value(rng, kind.item_type, null_share, True)) for key in keys]
    if pa.types.is_struct(kind):
        members = {field.name: random_value(rng, field.type, null_share, in_list) for field in kind}
        # Outside a list, a struct is its columns, so one of nulls is null.
        return members if in_list or any(value is not None for value in members.values()) else None
    if pa.types.is_nested(kind):
        return [random_value(rng, kind.value_type, null_share, True) for _ in range(rng.choice([0, 1, 2, 5]))]
    return LEAVES[kind](rng)


def random_table(rng):
    n_rows, null_share = rng.choice([0, 1, 7, 100, 1500]), rng.choice([0, 0.1, 0.5])
    columns = {"id": pa.array(range(n_rows), pa.int64())}
    for name in ["x", "y.z", "w"]:
        kind = random_type(rng, rng.randint(1, 4))
        columns[name] = pa.array([random_value(rng, kind, null_share) for _ in range(n_rows)], kind)
    return pa.table(columns)


class Nested(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def shell(self, script, **settings):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=self.folder, capture_output=True,
                              env=os.environ | settings)
        self.assertEqual((done.returncode, done.stderr.decode()), (0, ""))
        return done.stdout

    def assert_same(self, given, expected):
        given.validate(full=True)
        self.assertEqual(given.column_names, expected.column_names)
        for a, b in zip(given.to_pylist(), expected.to_pylist(), strict=True):
            self.assertEqual(repr(a), repr(b))

    def write(self, rng, data):
        pq.write_table(data, self.folder / "in.parquet", row_group_size=rng.choice([40, 5000]),
                       data_page_size=rng.choice([64, 1 << 20]), write_batch_size=rng.choice([7, 1024]),
                       use_dictionary=rng.random() < 0.5,
                       dictionary_pagesize_limit=rng.choice([200, 1 << 20]),
                       data_page_version=rng.choice(["1.0", "2.0"]),
                       compression=rng.choice(["none", "snappy"]),
                       use_compliant_nested_type=rng.random() < 0.5)
        with pa.ipc.new_file(self.folder / "in.arrow", data.schema) as file:
            file.write_table(data, max_chunksize=rng.choice([33, 5000]))

    def test_round_trips(self):
        for seed in range(ROUNDS):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                data = random_table(rng)
                self.write(rng, data)
                self.shell("""tv-read in.parquet -o a.arrow; tv-read in.arrow -o a.parquet
                    tv-sort id:desc -i a.parquet | tv-sort id -o a.tv; tv-read a.tv -o b.parquet
                    cmp <(tv-read in.parquet --to ndjson) <(tv-read a.arrow --to ndjson)""",
                           TV_BATCH_ROWS=rng.choice(["3", "100", "4096"]))
                self.assert_same(read_ipc(self.folder / "a.arrow"), data)
                self.assert_same(pq.read_table(self.folder / "b.parquet"), data)
                duckdb.sql(f"COPY (FROM '{self.folder}/a.parquet') TO '{self.folder}/duck.parquet'")
                self.shell("tv-read duck.parquet -o duck.arrow")
                self.assert_same(read_ipc(self.folder / "duck.arrow"), data)

    def test_some_rows_and_members(self):
        """Lists are read apart from Parquet, and by their JSON from a pipe."""
        for seed in range(ROUNDS):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                kind = pa.list_(pa.struct([(name, random_type(rng, 2)) for name in "ab"]))
                lists = [random_value(rng, kind, 0.2) for _ in range(900)]
                self.write(rng, pa.table({"id": range(900), "x": pa.array(lists, kind)}))
                steps = "tv-filter 'id % 300 > 220 && list_length(x) != 2' | tv-unnest x | tv-select id,x.b*"
                self.shell(f"""tv-plan --run "tv-read in.parquet | {steps} -o a.arrow"
                    tv-read in.arrow | {steps} -o b.arrow""", TV_BATCH_ROWS="50")
                rows = [(i, item and item["b"]) for i, items in enumerate(lists)
                        if i % 300 > 220 and items and len(items) != 2 for item in items]
                expected = pa.table({"id": [i for i, _ in rows],
                                     "x.b": pa.array([b for _, b in rows], kind.value_type["b"].type)})
                for name in ("a.arrow", "b.arrow"):
                    self.assert_same(flat(read_ipc(self.folder / name)), flat(expected))

    def test_sql(self):
        rng = random.Random(1)
        rows = [{"id": i, "n": random_value(rng, pa.list_(pa.int16()), 0.2),
                 "s": [{"k": rng.choice("abc"), "v": rng.randrange(9)} for _ in range(rng.randrange(4))]}
                for i in range(300)]
        pq.write_table(pa.Table.from_pylist(rows), self.folder / "t.parquet")
        queries = [
            "SELECT id, unnest(n) + 1 AS m, length(n) AS l FROM t",
            "SELECT id, m FROM t, unnest(t.n) AS u(m) WHERE m > 0",
            "SELECT id, m FROM t LEFT JOIN unnest(n) AS u(m) ON true",
            "SELECT x.k AS k, sum(x.v) AS v FROM t, unnest(s) AS u(x) GROUP BY 1",
            "SELECT x.k AS k, x.v AS v FROM (SELECT unnest(s) AS x FROM t)",
            "SELECT id, (SELECT max(m) FROM unnest(n) AS u(m)) AS top FROM t",
            "SELECT id FROM t WHERE EXISTS (SELECT 1 FROM unnest(n) AS u(m) WHERE m > id)",
            "SELECT DISTINCT unnest(n) % 7 AS m FROM t",
            "SELECT unnest(n) AS m, count(*) OVER () AS c FROM t",
            "SELECT id % 5 AS g, unnest(list(id)) AS m FROM t GROUP BY 1",
            "SELECT id % 9 AS g, list(n[1] ORDER BY id DESC) AS l FROM t GROUP BY 1",
            "SELECT id % 9 AS g, array_agg(n[1] ORDER BY id) FILTER (id > 99) AS l FROM t GROUP BY 1",
            "SELECT unnest(flatten([n, [id, 2]])) AS m FROM t",
            "SELECT n[-1] AS a, list_contains(n, n[2]) AS b, list_sort(n) AS c, "
            "list_slice(n, 2, -2) AS d FROM t",
            "SELECT list_sum(n) AS a, list_max(n) AS b, list_concat(n, [1]) AS c, "
            "list_reverse(n) AS d FROM t",
            "SELECT id, row_number() OVER (ORDER BY n, id) AS place FROM t",
            "SELECT string_split('a,,b', ',') AS a, length('abc') AS b, length([]) AS c",
            "SELECT * FROM unnest([3, NULL, 1]) AS u(m)",
        ]
        duckdb.sql(f"CREATE OR REPLACE VIEW t AS FROM '{self.folder}/t.parquet'")
        for query in queries:
            with self.subTest(query):
                lines = self.shell(f'tv-sql --table t=t.parquet "{query}" --to ndjson').splitlines()
                self.assertCountEqual([repr(tuple(json.loads(line).values())) for line in lines],
                                      map(repr, duckdb.sql(query).fetchall()))


def flat(data):
    while any(pa.types.is_struct(kind) for kind in data.schema.types):
        data = data.flatten()
    return data
