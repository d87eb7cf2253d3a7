"""The ways to run a case. Each gives the stages of a shell pipeline that writes the answer to ANSWER."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cases import Case
from programs import Programs
from tables import DATABASE

ANSWER = "answer.csv"
LIMIT_MEGABYTES = 128


@dataclass(frozen=True)
class Work:
    programs: Programs
    case: Case
    extension: str

    @property
    def files(self) -> dict[str, str]:
        return {table: f"{table}.{self.extension}" for table in self.case.tables}

    def over_files(self, sql: str) -> str:
        return " ".join(
            sql.format(**{name: f"'{file}' AS {name}" for name, file in self.files.items()}).split()
        )

    @property
    def duckdb_views(self) -> str:
        return "".join(f"CREATE VIEW {name} AS FROM '{self.files[name]}'; " for name in self.case.named)

    @property
    def duckdb_query(self) -> str:
        return self.over_files(self.case.duckdb or self.case.sql)


@dataclass(frozen=True)
class Side:
    name: str
    stages: Callable[[Work], list[str]]
    is_peer: bool = False
    same_bytes: bool = False  # as every other such side
    answers: bool = True  # it gives the case's answer, and not a report about it
    extension: str = ""  # where it differs from the suite's
    converts: Callable[[Work], list[str]] | None = None  # makes ANSWER from its file, for the check alone
    scale: float = 1  # of the suite's row count


def pipes(work: Work) -> list[str]:
    stages = work.case.pipeline.format(**work.files).split(" | ")
    return [f"tv-read {work.files[work.case.tables[0]]}", *stages[:-1], f"{stages[-1]} -o {ANSWER}"]


def direct(work: Work) -> list[str]:
    read, first, *rest = pipes(work)
    return [f"{first} -i {read.split()[1]}", *rest]


def planned(work: Work, options: str = "") -> list[str]:
    return [shlex.join(["tv-plan", *options.split(), "--run", " | ".join(pipes(work))])]


def planning(work: Work) -> list[str]:
    return [shlex.join(["tv-plan", " | ".join(pipes(work))])]


def why(work: Work) -> list[str]:
    pipeline = " | ".join(pipes(work)).removesuffix(f" -o {ANSWER}")
    return [shlex.join(["tv-audit", "why", "1", pipeline, "-o", ANSWER])]


def hashed(work: Work) -> list[str]:
    """What a receipt is allowed to cost: the plain run, then a hash of the inputs and the output."""
    files = " ".join([ANSWER, *work.files.values()])
    return [shlex.join(["sh", "-c", f"{planned(work)[0]} && sha256sum {files}"])]


def recipes(work: Work, step: str, report: str) -> str:
    """The case as two recipes, the first of which makes Parquet of its table."""
    read, *rest = pipes(work)
    second = " | ".join([f"tv-read {step}", *rest]).removesuffix(ANSWER) + report
    return shlex.join(["tv-plan", "-c", f"{read} -o {step}; {second}"])


def built(work: Work, receipts: str = "") -> list[str]:
    return [f"env TV_RECEIPTS={receipts} {recipes(work, 'step.parquet', ANSWER)}"]


def why_in_chain(work: Work) -> list[str]:
    """Only the first run builds, and the time is a median."""
    report = f"{work.case.name}-report.csv"
    build = f"TV_RECEIPTS=receipts {recipes(work, f'{work.case.name}-step.parquet', report)}"
    return [shlex.join(["sh", "-c", f"[ -e {report} ] || {build}; tv-audit why {report}:1 -o {ANSWER}"])]


def sql(work: Work) -> list[str]:
    tables = [f"--table={name}={work.files[name]}" for name in work.case.named]
    return [shlex.join(["tv-sql", *tables, work.over_files(work.case.sql), "-o", ANSWER])]


def duckdb(work: Work, setup: str = "") -> list[str]:
    query = work.duckdb_query
    if work.extension == DATABASE:
        for name, file in work.files.items():
            setup += f"ATTACH '{file}' AS {name}_db (READ_ONLY); "
            query = query.replace(f"'{file}'", f"{name}_db.{name}")
    script = f"SET preserve_insertion_order = false; {setup}{work.duckdb_views}COPY ({query}) TO '{ANSWER}'"
    return [shlex.join([work.programs.duckdb, "-init", os.devnull, "-c", script])]


def polars(work: Work, streaming: bool) -> list[str]:
    scans = [f"{name} = pl.scan_{work.extension}('{file}')" for name, file in work.files.items()]
    sink = f"sink_csv('{ANSWER}', maintain_order={bool(work.case.ordered_by)})"
    ending = sink if streaming else f"collect(engine='in-memory').write_csv('{ANSWER}')"
    lines = ["import polars as pl", "c = pl.col", *scans, f"({work.case.polars}).{ending}"]
    return [shlex.join([work.programs.python, "-c", "\n".join(lines)])]


def clickhouse(work: Work) -> list[str]:
    """Its own median is an estimate, and its outer joins give zeros for nulls unless they are told."""
    query = work.over_files(work.case.clickhouse or work.case.sql)
    query = query.replace("median(", "quantileExactInclusive(0.5)(").replace("stddev(", "stddevSamp(")
    settings = "engine_file_truncate_on_insert = 1, format_csv_null_representation = ''"
    if "LEFT JOIN" in query:
        settings += ", join_use_nulls = 1"
    script = f"INSERT INTO FUNCTION file('{ANSWER}', CSVWithNames) {query} SETTINGS {settings}"
    program = "require(process.argv[1]).query(process.argv[2])"
    return [shlex.join(["node", "-e", program, work.programs.chdb, script])]


PLANNED = Side("planned", planned, same_bytes=True)
PIPES = Side("pipes", pipes, same_bytes=True)
DIRECT = Side("direct", direct, same_bytes=True)
SQL = Side("sql", sql)
ONE_THREAD = Side("one-thread", partial(planned, options="-j 1"), same_bytes=True)
SHARDED = Side("two-shards", partial(planned, options="-j 1 --on parallel --shards 2"), same_bytes=True)
LIMITED = Side("limited", partial(planned, options=f"--memory {LIMIT_MEGABYTES}M"), same_bytes=True)
RECEIPT = Side("receipt", partial(planned, options="--receipt answer.receipt"), same_bytes=True)
HASHED = Side("sha256sum", hashed, same_bytes=True)
WHY = Side("why", why, answers=False)
BUILT = Side("build", built)
RECEIPTS = Side("receipts", partial(built, receipts="receipts"))
WHY_IN_CHAIN = Side("why-in-chain", why_in_chain, answers=False)
PLANNING = Side("planning", planning, answers=False)
STORED = Side("tv-file", planned, extension="tv")
TENTH = Side("tenth", planned, scale=0.1)
TENFOLD = Side("tenfold", planned, scale=10)

DUCKDB = Side("duckdb", duckdb, is_peer=True)
DUCKDB_LIMITED = Side(
    "duckdb-limited", partial(duckdb, setup=f"SET memory_limit = '{LIMIT_MEGABYTES}MiB'; "), True
)
DUCKDB_STORED = Side("duckdb-file", duckdb, is_peer=True, extension=DATABASE)
CLICKHOUSE = Side("clickhouse", clickhouse, is_peer=True)
PEERS = (
    DUCKDB,
    Side("polars", partial(polars, streaming=True), is_peer=True),
    Side("polars-collect", partial(polars, streaming=False), is_peer=True),
)
