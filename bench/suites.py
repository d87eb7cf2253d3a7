"""Which cases run in which ways, and what is compared."""

from dataclasses import dataclass

import cases
import logs
import nested
import ranges
import sides
import tidy
import tpch
import weblog
import workbook
from cases import Case
from sides import PEERS, PIPES, PLANNED, Side
from tables import VARIANTS, Table, other_tables, race_tables

OPERATORS = "operators"  # a suite that is a program of its own
LIVE = "live"  # likewise


@dataclass(frozen=True)
class Ratio:
    """The least time among `over`, divided by the time of `under`."""

    title: str
    over: tuple[Side, ...]
    under: Side


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    cases: list[Case]
    ratios: list[Ratio]
    extension: str = "csv"
    variant: str = "plain"
    is_tpch: bool = False  # its cases and tables are those of a folder: see tpch_folder.py

    @property
    def sides(self) -> list[Side]:
        named = dict.fromkeys(side for ratio in self.ratios for side in (ratio.under, *ratio.over))
        return sorted(named, key=lambda side: side.is_peer)


def against_peers(*ours: Side, peers: tuple[Side, ...] = PEERS) -> list[Ratio]:
    return [Ratio(f"{side.name} ratio", peers, side) for side in ours]


def all_tables(n_rows: int) -> dict[str, Table]:
    suites = tpch.tables(n_rows * 6 // 10) | weblog.tables(n_rows // 2) | workbook.tables(n_rows)
    suites |= nested.tables(n_rows // 5)
    suites |= tidy.tables(n_rows)
    return race_tables(n_rows) | other_tables(n_rows) | ranges.tables(n_rows) | logs.tables(n_rows) | suites


def all_suites(n_rows: int) -> list[Suite]:
    planned = against_peers(PLANNED)
    nested_ratios = against_peers(PLANNED, sides.DIRECT, PIPES, sides.SQL)
    sql_to_duckdb = Ratio("sql ratio", (sides.DUCKDB,), sides.SQL)
    limit = f"{sides.LIMIT_MEGABYTES} MB"
    limited = [
        Ratio("slowdown", (sides.LIMITED,), PLANNED),
        Ratio("ratio", (sides.DUCKDB_LIMITED,), sides.LIMITED),
    ]
    growth = [
        Ratio("growth to full", (PLANNED,), sides.TENTH),
        Ratio("growth to tenfold", (sides.TENFOLD,), PLANNED),
    ]
    return [
        Suite(
            "race",
            "The race",
            cases.RACE,
            against_peers(PLANNED, PIPES, sides.DIRECT, sides.SQL, peers=(*PEERS, sides.CLICKHOUSE)),
        ),
        Suite(
            "stored",
            "The race from each engine's own file",
            cases.RACE,
            [Ratio("ratio", (sides.DUCKDB_STORED,), sides.STORED)],
        ),
        Suite(
            "threads",
            "All cores against one",
            cases.RACE,
            [Ratio("speed-up", (sides.ONE_THREAD,), PLANNED)],
        ),
        Suite("verbs", "More verbs", cases.VERBS, against_peers(PLANNED)),
        Suite("tidy", "Completing, separating and totalling", tidy.CASES, planned, "parquet"),
        Suite(
            "parquet",
            "Parquet",
            cases.parquet_cases(n_rows // 2),
            against_peers(PLANNED, sides.SQL),
            "parquet",
        ),
        Suite("ndjson", "NDJSON", cases.from_race("q1", "q3", "filter"), planned, "ndjson"),
        Suite("notes", "CSV with commas, quotes and line breaks in fields", cases.NOTES, planned),
        Suite("tpch", "Queries after TPC-H", tpch.CASES, against_peers(sides.SQL), "parquet"),
        *(
            Suite(f"tpch-{extension}", f"TPC-H from {title}", [], [sql_to_duckdb], extension, is_tpch=True)
            for extension, title in [("parquet", "Parquet"), ("csv", "CSV")]
        ),
        Suite("weblog", "Web log", weblog.CASES, against_peers(PLANNED, PIPES, sides.SQL), "parquet"),
        Suite("ranges", "Range and as-of joins", ranges.CASES, against_peers(PLANNED, PIPES, sides.SQL)),
        *(
            Suite(f"nested-{extension}", f"Nested {title}", nested.CASES, nested_ratios, extension)
            for extension, title in [("ndjson", "NDJSON"), ("parquet", "Parquet")]
        ),
        Suite(
            "nested-convert",
            "Nested NDJSON to Parquet",
            nested.COPY,
            [Ratio("ratio", nested.CONVERTING_PEERS, nested.CONVERT)],
            "ndjson",
        ),
        Suite("lake", "Lake", cases.LAKE, against_peers(PLANNED, PIPES, sides.SQL), "parquet"),
        Suite(
            "workbook-in",
            "A workbook to CSV",
            workbook.CASES,
            [Ratio("ratio", (workbook.CALAMINE,), workbook.READ)],
        ),
        Suite(
            "workbook-out",
            "CSV to a workbook",
            workbook.CASES,
            [Ratio("ratio", (workbook.XLSXWRITER,), workbook.WRITE)],
        ),
        Suite("logs", "An access log", logs.CASES, [Ratio("ratio", logs.PEERS, logs.PATTERNED)]),
        Suite("memory", f"Within {limit}", [*cases.from_race("q10", "j5", "sort"), cases.MEDIAN], limited),
        Suite(
            "skew",
            f"A skewed join within {limit}",
            [cases.orders_joined("join", "skewed")],
            limited,
            "parquet",
        ),
        Suite(
            "scaling",
            "A tenth of the rows, and ten times as many",
            [*cases.from_race("q1", "q5", "filter", "sort"), cases.THOUSAND_KEYS],
            growth,
        ),
        *(
            Suite(name, f"The race with {title}", cases.RACE, planned, variant=name)
            for name, title in VARIANTS.items()
        ),
        Suite("flights", "nycflights13's flights, repeated", cases.FLIGHTS, planned),
        Suite(
            "start-up",
            "A file of ten rows",
            cases.TEN_ROWS,
            [*against_peers(sides.DIRECT), Ratio("planning to running", (sides.PLANNING,), PLANNED)],
        ),
        Suite(
            "audit",
            "Explaining a row, and writing a receipt",
            cases.from_race("q3", "j2", "filter"),
            [
                Ratio("why to planned", (sides.WHY,), PLANNED),
                Ratio("receipt to sha256sum", (sides.RECEIPT,), sides.HASHED),
            ],
        ),
        Suite(
            "chain",
            "Two recipes, with receipts and explained",
            cases.from_race("q3", "j2", "filter"),
            [
                Ratio("receipts to build", (sides.RECEIPTS,), sides.BUILT),
                Ratio("why to build", (sides.WHY_IN_CHAIN,), sides.BUILT),
            ],
        ),
        Suite(
            "shards",
            "Two shards of one thread on GNU parallel",
            cases.from_race("q1", "q3"),
            [Ratio("slowdown", (sides.SHARDED,), PLANNED)],
        ),
    ]
