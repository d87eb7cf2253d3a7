"""Made-up frames and aggregates beside DuckDB. FRAMES_SEED and FRAMES_COUNT choose them."""

import os
import random
import re
import sys
import tempfile
import unittest
from pathlib import Path

import duckdb

sys.path.insert(0, str(Path(__file__).parents[2] / "models"))
import frames_model as model  # noqa: E402

TYPES = {"int": "bigint", "str": "varchar", "dec": "decimal(9, 2)", "float": "double", "date": "date",
         "time": "timestamp"}
ONE_SIDED = re.compile(r"between (?:interval )?([\d.]+) (?:\w+ )?(preceding|following) "
                       r"and (?:interval )?([\d.]+) (?:\w+ )?\2")


def ends_before_start(query):
    """Such a frame is empty, but DuckDB 1.5 can give stray values for it. The model checks these."""
    return any(float(start) < float(end) if side == "preceding" else float(start) > float(end)
               for start, side, end in ONE_SIDED.findall(query))


class Frames(unittest.TestCase):
    def test_agree_with_duckdb(self):
        first = int(os.environ.get("FRAMES_SEED", 1))
        columns = {name: TYPES[kind] for name, kind in model.TYPES.items()}
        with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as peer:
            path = Path(folder, "t.csv")
            for seed in range(first, first + int(os.environ.get("FRAMES_COUNT", 1000))):
                rng = random.Random(seed)
                rows = model.make_rows(rng, rng.choice([1, 6, 40, 300]))
                model.write_rows(rows, path)
                query, _ = model.make_query(rng, rows, for_peer=True)
                if ends_before_start(query):
                    continue
                peer.sql(f"create or replace table t as from read_csv('{path}', columns = {columns})")
                with self.subTest(seed=seed):
                    settings = model.SETTINGS[seed % len(model.SETTINGS)]
                    self.assertIsNone(model.difference(query, path, peer.sql(query).fetchall(), settings))
