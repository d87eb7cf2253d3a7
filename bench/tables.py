"""The tables, made from a seed on first use and kept in a folder for each size and variant."""

import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from programs import Programs, run

SEED = 108
DATABASE = "duckdb"
VARIANTS = {
    "nulls": "5% nulls",
    "sorted": "sorted rows",
    "zipf": "Zipf keys",
    "quoted": "every field quoted, with CRLF",
    "floats": "17-digit floats",
    "long": "long text keys",
}
LONG_PREFIX = "urn:example:warehouse:europe-west:inventory:item:"


@dataclass(frozen=True)
class Column:
    """An argument of generate.c. Columns that share a `stream` draw alike; it defaults to the name."""

    name: str
    draw: str
    count: int
    first: int = 1
    prefix: str = ""
    width: int = 0
    stream: str = ""
    null_percent: int = 0

    def argument(self, table: str) -> str:
        stream = f"{table}.{self.stream or self.name}"
        numbers = f"{max(self.count, 1)},{self.first},{self.prefix},{self.width},{self.null_percent}"
        return f"{self.name},{self.draw},{stream},{numbers}"


@dataclass(frozen=True)
class Table:
    """Generated columns. With `derive`, the table is that DuckDB query over them, as `drawn`."""

    n_rows: int
    columns: list[Column]
    derive: str = ""
    n_row_groups: int = 0
    is_nested: bool = False  # so its NDJSON cannot come from CSV
    partition_by: str = ""  # makes the Parquet file a folder of Hive folders
    line: str = ""  # SQL for a row's line in the table's .log file


def uniform(name: str, count: int, first: int = 1) -> Column:
    return Column(name, "uniform", count, first)


def serial(name: str, n_rows: int, first: int = 1) -> Column:
    return Column(name, "rising", n_rows, first)


def measure(name: str) -> Column:
    return Column(name, "decimal", 100, 0)


def pick(number: str, words: str) -> str:
    """SQL for the word at a position, counted from 1, in a comma-separated list."""
    return f"{words.split(',')}[{number}]"


def join_table(sizes: list[int], is_left: bool) -> Table:
    """The last key is unique. A right table's keys start a tenth later, so 90% match."""
    keys = [
        Column(f"id{i}", "shuffled" if i == len(sizes) else "uniform", size, 1 if is_left else 1 + size // 10)
        for i, size in enumerate(sizes, 1)
    ]
    texts = [replace(key, name=f"id{i}", prefix="id", stream=key.name) for i, key in enumerate(keys, 4)]
    return Table(sizes[-1], [*keys, *texts, measure("v1" if is_left else "v2")])


def race_tables(n_rows: int) -> dict[str, Table]:
    many = n_rows // 100
    texts = [
        Column(f"id{i}", "uniform", n, 1, "id", w) for i, n, w in [(1, 100, 3), (2, 100, 3), (3, many, 10)]
    ]
    numbers = [uniform(*pair) for pair in [("id4", 100), ("id5", 100), ("id6", many), ("v1", 5), ("v2", 15)]]
    sizes = [10, max(n_rows // 1000, 10), n_rows]
    return {
        "g": Table(n_rows, [*texts, *numbers, measure("v3")]),
        "x": join_table(sizes, True),
        "small": join_table(sizes[:1], False),
        "medium": join_table(sizes[:2], False),
        "big": join_table(sizes, False),
    }


def lake_table(n_rows: int) -> Table:
    """The race's g in 2,000 folders. Sorted, so that DuckDB writes one file in each."""
    query = "SELECT *, id5 % 20 AS bucket FROM drawn ORDER BY id4, bucket"
    return replace(race_tables(n_rows)["g"], derive=query, partition_by="id4, bucket")


def vary_column(column: Column, variant: str, is_left: bool) -> Column:
    is_key = column.name.startswith("id")
    if variant == "nulls" and (is_left or not is_key):
        return replace(column, null_percent=5)
    if variant == "zipf" and is_key and column.draw == "uniform":
        return replace(column, draw="zipf")
    if variant == "floats" and column.draw == "decimal":
        return replace(column, draw="float")
    if variant == "long" and column.prefix:
        return replace(column, prefix=LONG_PREFIX)
    return column


def vary(name: str, table: Table, variant: str) -> Table:
    if variant == "sorted":
        exact = [f"{c.name}::DECIMAL(9,6) AS {c.name}" for c in table.columns if c.draw == "decimal"]
        return replace(table, derive=f"SELECT * REPLACE ({', '.join(exact)}) FROM drawn ORDER BY ALL")
    return replace(table, columns=[vary_column(c, variant, name in ("g", "x")) for c in table.columns])


def orders_table(n_users: int, hot_percent: int) -> Table:
    n_orders = 4 * n_users
    draws = [
        uniform("anyone", n_users),
        uniform("regular", n_users // 20),
        uniform("coin", 2),
        uniform("luck", 100),
    ]
    return Table(
        n_orders,
        [serial("order_id", n_orders), *draws, uniform("cents", 50000), uniform("state", 4)],
        f"""SELECT order_id, CASE WHEN luck <= {hot_percent} THEN 1 WHEN coin = 1 THEN regular ELSE anyone END
            AS user_id, cents / 100 AS amount, {pick("state", "open,paid,shipped,returned")} AS status
            FROM drawn""",
    )


def other_tables(n_rows: int) -> dict[str, Table]:
    n_users = n_rows // 2
    cities = "Accra,Bergen,Cusco,Delhi,Essen,Fukuoka,Geneva,Hobart,Izmir,Jakarta"
    symbol = Column("symbol", "uniform", 1000, prefix="S")
    return {
        "trades": Table(n_rows, [serial("tick", n_rows), symbol, measure("price")]),
        "quotes": Table(n_rows // 10, [serial("tick", n_rows), symbol, measure("bid")]),
        "cells": Table(
            n_rows, [serial("id", n_rows // 10), Column("name", "cycle", 10, 0, "c"), measure("value")]
        ),
        "notes": Table(
            n_rows,
            [serial("id", n_rows), uniform("shop", 100), uniform("who", 100000), uniform("stars", 5)],
            """SELECT id, 'Shop ' || shop || ', Main Street' AS shop, stars,
               'Customer ' || who || ' said "fine, thanks"'
               || if(stars = 1, chr(10) || 'and left', '') AS note FROM drawn""",
        ),
        "users": Table(
            n_users,
            [serial("id", n_users), uniform("age", 63, 18), uniform("place", 10)],
            f"SELECT id, 'user_' || id AS name, age, {pick('place', cities)} AS city FROM drawn",
            n_row_groups=10,
        ),
        "lake": lake_table(n_rows),
        "orders": orders_table(n_users, 0),
        "skewed": orders_table(n_users, 40),
    }


@dataclass(frozen=True)
class Store:
    """The files of one size and variant."""

    programs: Programs
    root: Path
    n_rows: int
    variant: str
    tables: dict[str, Table]

    @property
    def folder(self) -> Path:
        return self.root / f"{self.n_rows}-{self.variant}"

    def need(self, name: str, extension: str) -> None:
        target = self.folder / f"{name}.{extension}"
        if target.exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f"{name}-partial.{extension}")
        shutil.rmtree(partial, ignore_errors=True)
        partial.unlink(missing_ok=True)
        if name == "flights":
            self._repeat_flights(partial)
        elif extension in ("csv", "parquet") or self.tables[name].is_nested:
            self._generate(name, partial)
        else:
            self.need(name, "csv")
            self._convert(name, extension, partial.name)
        partial.rename(target)
        os.sync()  # so that no timed command competes with the write-back

    def _generate(self, name: str, target: Path) -> None:
        table = self.tables[name] if self.variant == "plain" else vary(name, self.tables[name], self.variant)
        drawn = target.with_name(f"{name}-drawn.csv") if table.derive else target
        style = "quoted" if self.variant == "quoted" else "plain"
        command = [str(self.programs.build / "bench/generate"), str(SEED), str(table.n_rows), style]
        with drawn.open("wb") as file:
            subprocess.run(
                command + [column.argument(name) for column in table.columns], stdout=file, check=True
            )
        if table.derive:
            options = f"(ROW_GROUP_SIZE {table.n_rows // table.n_row_groups})" if table.n_row_groups else ""
            if table.partition_by:
                options = f"(FORMAT parquet, PARTITION_BY ({table.partition_by}))"
            copy = f"COPY ({table.derive}) TO '{target.name}' {options}"
            self.programs.query(f"CREATE VIEW drawn AS FROM '{drawn.name}'; {copy}", self.folder)
            drawn.unlink()

    def _convert(self, name: str, extension: str, target: str) -> None:
        if extension == "tv":
            run(["tv-read", f"{name}.csv", "-o", target], self.folder)
        elif extension == "xlsx":
            code = f"pl.read_csv('{name}.csv', try_parse_dates=True).write_excel('{target}')"
            run([self.programs.excel_python, "-c", f"import polars as pl; {code}"], self.folder)
        elif extension == "log":
            lines = f"SELECT {self.tables[name].line} FROM '{name}.csv'"
            self.programs.query(f"COPY ({lines}) TO '{target}' (HEADER false, QUOTE '')", self.folder)
        elif extension == DATABASE:
            self.programs.query(
                f"ATTACH '{target}' AS db; CREATE TABLE db.{name} AS FROM '{name}.csv'", self.folder
            )
        else:
            self.programs.query(f"COPY (FROM '{name}.csv') TO '{target}' (FORMAT json)", self.folder)

    def _repeat_flights(self, target: Path) -> None:
        script = """
            f <- as.data.frame(nycflights13::flights)
            f$time_hour <- format(f$time_hour, '%Y-%m-%d %H:%M:%S')
            write.csv(f, quote = FALSE, na = '', row.names = FALSE)"""
        header, *rows = run([self.programs.rscript, "-e", script]).splitlines(keepends=True)
        with target.open("w") as file:
            file.write(header)
            file.writelines(islice(cycle(rows), self.n_rows))
