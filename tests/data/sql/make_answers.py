"""Writes answers.ndjson: DuckDB's rows, as text, for each line of queries.sql. Run it in this folder."""

import json
from pathlib import Path

import duckdb

database = duckdb.connect(config={"threads": 1})
for table in ("people", "orders", "cities", "edges"):
    database.sql(f"CREATE TABLE {table} AS FROM '{table}.csv'")
database.sql("ALTER TABLE people ALTER score TYPE DECIMAL(9, 2)")
with open("answers.ndjson", "w", encoding="utf-8") as answers:
    for query in Path("queries.sql").read_text("utf-8").splitlines():
        print(json.dumps(database.execute(query).fetchall(), default=str, ensure_ascii=False), file=answers)
