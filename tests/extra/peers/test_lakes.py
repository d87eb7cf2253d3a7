"""Folders, and scans that skip, against pyarrow, Polars and DuckDB. Run by `make test-peers`."""

import datetime
import os
import random
import subprocess
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

WORDS = ["a b", "", None, "é/=%41+:", "x.y-_~#&", "..", "'\"\\*?[", "007"]
KEYS = ["word", "day", "n"]
KEYED = pa.table(
    {
        "v": range(48),
        "x": [Decimal(10 ** (i // 2)) + Decimal("0.5") for i in range(48)],
        "word": WORDS * 6,
        "day": [datetime.date(2024, 2, 28 + i % 2) for i in range(48)],
        "n": [(-1, 20, None)[i % 3] for i in range(48)],
    }
)


def ours(*words, **settings):
    command = [*map(str, words), "--to", "arrow"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | settings)
    return pa.ipc.open_file(done.stdout).read_all()


def by_v(table):
    return table.select(KEYED.column_names).sort_by("v").to_pylist()


def random_table(draw, n_rows):
    def column(value, null_share):
        return [None if draw.random() < null_share else value(i) for i in range(n_rows)]

    return pa.table(
        {
            "id": draw.sample(range(n_rows), n_rows),
            "rising": pa.array(column(lambda i: i // 9 - 500, 0.01), pa.int32()),
            "few": column(lambda i: draw.randrange(20) * 2, 0.3),
            "real": column(lambda i: draw.random() - i / 1000, 0.1),
            "flag": column(lambda i: draw.random() < 0.2, 0.1),
            "cost": pa.array(column(lambda i: Decimal(i % 977) / 100, 0.1), pa.decimal128(9, 2)),
            "word": column(lambda i: f"w{i // 700:02}", 0.8),
            "text": column(lambda i: "é" * draw.randrange(40) + str(draw.randrange(i + 1)), 0.05),
        }
    )


def random_query(draw):
    tests = [
        f"rising {draw.choice(['<', '=', '>='])} {draw.randrange(-600, 3000)}",
        f"few = {draw.randrange(40)}",
        f"real < {-draw.randrange(30)}",
        f"word = 'w{draw.randrange(50):02}'",
        f"text LIKE '%é{draw.randrange(99)}%'",
        f"id % {draw.randrange(2, 3000)} = 1",
        f"cost = {draw.randrange(1000) / 100}",
        "(flag OR word IS NULL)",
    ]
    where = " AND ".join(draw.sample(tests, draw.randrange(3))) or "true"
    key = draw.choice(["rising", "few", "real", "word", "text", "cost"]) + draw.choice(["", " DESC"])
    order = f"ORDER BY {key}, id LIMIT {draw.choice([1, 10, 500])}" if draw.random() < 0.6 else ""
    return f"SELECT * FROM '{{}}' WHERE {where} {order}"


class Lakes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_their_folders_are_read(self):
        keyed = KEYED
        hive = {"partitioning": KEYS, "partitioning_flavor": "hive"}
        ds.write_dataset(keyed, self.folder / "a", format="parquet", **hive)
        duckdb.sql(f"COPY keyed TO '{self.folder}/d' (FORMAT parquet, PARTITION_BY ({', '.join(KEYS)}))")
        pl.from_arrow(keyed).write_parquet(self.folder / "p", partition_by=KEYS)
        for name in "adp":
            with self.subTest(name):
                self.assertEqual(by_v(ours("tv-read", self.folder / name)), by_v(KEYED))

    def test_our_folders_are_read(self):
        pq.write_table(KEYED, self.folder / "t.parquet")
        lake = self.folder / "lake"
        template = f"{lake}/word={{word}}/day={{day}}/n={{n}}/p.parquet"
        for compression in "snappy", "zstd", "gzip", "lz4", "none":
            options = ["-i", self.folder / "t.parquet", "--by", ",".join(KEYS), "--compression", compression]
            subprocess.run(["tv-split", *options, template], check=True)
            keys = ds.partitioning(KEYED.select(KEYS).schema, flavor="hive")
            self.assertEqual(by_v(ds.dataset(lake, partitioning=keys).to_table()), by_v(KEYED))
            given = duckdb.sql(f"FROM read_parquet('{lake}/**/*.parquet', hive_types = {{'n': BIGINT}})")
            self.assertEqual(by_v(given.to_arrow_table()), by_v(KEYED))
            # Polars takes empty text for a null.
            given = pl.read_parquet(lake).to_arrow()
            self.assertEqual([r for r in by_v(given) if r["word"]], [r for r in by_v(KEYED) if r["word"]])

    def test_compressed_arrow_is_read(self):
        pq.write_table(KEYED, self.folder / "t.parquet")
        for compression in "zstd", "lz4":
            given = ours("tv-write", "-i", self.folder / "t.parquet", "--compression", compression)
            self.assertEqual(by_v(given), by_v(KEYED))

    def test_scans_that_skip(self):
        draw = random.Random(18)
        table = random_table(draw, 30000)
        small = {"data_page_size": 2000, "dictionary_pagesize_limit": 3000, "write_page_index": True}
        pq.write_table(table, self.folder / "0.parquet", row_group_size=7000, **small)
        pq.write_table(table, self.folder / "1.parquet", use_dictionary=False, data_page_version="2.0")
        pq.write_table(table, self.folder / "2.parquet", compression="brotli", write_page_index=True)
        frame = pl.from_arrow(table)
        frame.write_parquet(self.folder / "3.parquet", row_group_size=9000, data_page_size=5000)
        duckdb.from_arrow(table).write_parquet(str(self.folder / "4.parquet"), row_group_size=10000)
        many = {"max_rows_per_file": 900, "max_rows_per_group": 900}
        ds.write_dataset(table, self.folder / "5.parquet", format="parquet", **many)
        for _ in range(150):
            query = random_query(draw)
            path = self.folder / f"{draw.randrange(6)}.parquet"
            settings = {"TV_BATCH_ROWS": draw.choice(["77", "8192"]), "TV_SIMD": draw.choice(["scalar", ""])}
            given = ours("tv-sql", query.format(path), **settings)
            expected = duckdb.sql(query.format(self.folder / "1.parquet"))
            if "ORDER" not in query:
                given, expected = given.sort_by("id"), expected.order("id")
            is_same = given.to_pylist() == expected.to_arrow_table().to_pylist()
            self.assertTrue(is_same, (query, path, settings))


if __name__ == "__main__":
    unittest.main()
