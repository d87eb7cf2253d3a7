"""tv-sql against DuckDB. Run by `make test-peers`.

SQL_QUERIES is the number of random queries, 10,000 unless given, and SQL_SEED their first seed.
SQL_SUITE may name a folder of TABLE.parquet and queries/*.sql, such as those of TPC-H or TPC-DS.
"""

import decimal
import json
import math
import os
import random
import sys
import tempfile
import unittest
from pathlib import Path

import duckdb

sys.path.insert(0, str(Path(__file__).parents[2] / "models"))

import sql  # noqa: E402
from sql_maker import QueryMaker, make_tables  # noqa: E402

QUERIES_PER_SEED = 100


class Peer:
    def __init__(self, tables):
        self.tables = tables
        self.database = None

    def rows(self, query, optimizes=True):
        """None for a query that it refuses."""
        if not self.database:
            self.database = duckdb.connect(config={"threads": 1})
            sql.fill_database(self.database, self.tables)
        try:
            self.database.execute(f"PRAGMA {'enable' if optimizes else 'disable'}_optimizer")
            return self.database.execute(query).fetchall()
        except duckdb.Error:
            self.database = None  # an internal error has ended it
            return None


def same_value(ours, theirs):
    if isinstance(theirs, float) and ours is not None:
        return math.isclose(float(ours), theirs, rel_tol=1e-9) or math.isnan(theirs) and ours == "NaN"
    if isinstance(theirs, (int, decimal.Decimal)) or None in (ours, theirs):
        return ours == theirs
    return sql.plain(str(ours)) == sql.plain(str(theirs))


def same_rows(ours, theirs):
    return len(ours) == len(theirs) and all(
        len(a) == len(b) and all(map(same_value, a, b)) for a, b in zip(ours, theirs)
    )


def in_one_order(rows):
    return sorted(rows, key=lambda row: [sql.plain(None if x is None else str(x))[:8] for x in row])


class Sql(unittest.TestCase):
    maxDiff = None

    def test_random_queries(self):
        wanted, seed = int(os.environ.get("SQL_QUERIES", 10000)), int(os.environ.get("SQL_SEED", 1))
        n_compared = n_refused = n_unoptimized = 0
        while n_compared < wanted:
            rng = random.Random(seed)
            tables = make_tables(rng)
            with tempfile.TemporaryDirectory() as folder:
                options = sql.write_tables(tables, Path(folder))
                peer = Peer(tables)
                for _ in range(QUERIES_PER_SEED):
                    query = QueryMaker(rng, for_duckdb=True).query()
                    expected = peer.rows(query)
                    if expected is None:
                        n_refused += 1
                        continue
                    n_compared += 1
                    difference = sql.difference(query, options, expected)
                    # DuckDB's optimizer changes the answers of a few nested subqueries.
                    if difference and (plain := peer.rows(query, optimizes=False)) not in (None, expected):
                        difference = sql.difference(query, options, plain)
                        n_unoptimized += not difference
                    with self.subTest(seed=seed):
                        self.assertIsNone(difference)
            seed += 1
        print(f"DuckDB answered {n_compared}, {n_unoptimized} of them unoptimized, and refused {n_refused}")

    @unittest.skipUnless(os.environ.get("SQL_SUITE"), "SQL_SUITE names no folder")
    def test_suite(self):
        """Rows that tie in ORDER BY may come in any order, so the order is checked by the random queries."""
        folder = Path(os.environ["SQL_SUITE"])
        database = duckdb.connect()
        options = []
        for path in folder.glob("*.parquet"):
            database.execute(f"CREATE VIEW {path.stem} AS FROM '{path}'")
            options.append(f"--table={path.stem}={path}")
        queries = sorted(folder.glob("queries/*.sql"))
        self.assertTrue(queries)
        for path in queries:
            with self.subTest(query=path.name):
                query = path.read_text("utf-8")
                lines = sql.run(["tv-sql", *options, "--to", "ndjson", "--", query], None).splitlines()
                ours = [list(json.loads(line, parse_float=decimal.Decimal).values()) for line in lines]
                theirs = database.execute(query).fetchall()
                self.assertTrue(
                    same_rows(ours, theirs) or same_rows(in_one_order(ours), in_one_order(theirs)),
                    f"{len(ours)} rows from {ours[:1]}, not {len(theirs)} from {theirs[:1]}",
                )
