"""TPC-H's own tables and queries, which are not ours to keep: NAME.parquet and queries/NAME.sql."""

import re
import shutil
from pathlib import Path

from cases import Case
from programs import Failure, Programs

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def make(programs: Programs, folder: Path, scale: float) -> bool:
    """Says whether DuckDB has its tpch extension."""
    if folder.exists():
        return True
    installed = "SELECT installed FROM duckdb_extensions() WHERE extension_name = 'tpch'"
    if programs.query(installed, Path()) != "true":
        return False
    partial = folder.with_name(f"{folder.name}-partial")
    shutil.rmtree(partial, ignore_errors=True)
    (partial / "queries").mkdir(parents=True)
    copies = "".join(f"COPY {name} TO '{name}.parquet'; " for name in TABLES)
    programs.query(f"LOAD tpch; CALL dbgen(sf = {scale}); {copies}", partial)
    for number in range(1, 23):
        select = f"LOAD tpch; SELECT query FROM tpch_queries() WHERE query_nr = {number}"
        (partial / "queries" / f"q{number:02}.sql").write_text(programs.query(select, partial))
    partial.rename(folder)
    return True


def cases(folder: Path) -> list[Case]:
    paths = sorted(folder.glob("queries/*.sql"))
    queries = {path.stem: path.read_text().strip().rstrip(";") for path in paths}
    if not queries:
        raise Failure(f"{folder} has no queries/*.sql")
    return [
        Case(name, "", sql, "", named=tuple(table for table in TABLES if re.search(rf"\b{table}\b", sql)))
        for name, sql in queries.items()
    ]


def need(programs: Programs, source: Path, target: Path) -> None:
    """Gives a working folder one of the tables, as a link or as CSV."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".parquet":
        target.symlink_to(source / target.name)
        return
    partial = target.with_stem(f"{target.stem}-partial")
    programs.query(f"COPY (FROM '{source / target.stem}.parquet') TO '{partial.name}'", target.parent)
    partial.rename(target)
