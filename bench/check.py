"""Compares an answer with DuckDB's, columns by position, in one pass over each and without a sort.

Rows fall into buckets by a hash of their exact columns. A bucket keeps its count, the sum of those hashes,
and for each column of fractions a sum that the hash weights, which ties every value to its row.
"""

import hashlib
from pathlib import Path

from programs import Failure, run
from sides import ANSWER, Work

TOLERANCE = 1e-9
N_BUCKETS = 1 << 17
DIALECT = """auto_detect = false, header = true, delim = ',', quote = '"', escape = '"',
    allow_quoted_nulls = false"""


def is_fraction(sql_type: str) -> bool:
    return sql_type.startswith(("DOUBLE", "FLOAT", "DECIMAL"))


def is_number(sql_type: str) -> bool:
    return is_fraction(sql_type) or "INT" in sql_type


def buckets(rows: str, types: dict[int, str], label: str, zero_for_null: bool) -> str:
    """`types` are those of the columns to compare, by position, and `label` is hashed with them."""
    values = {}
    for i, sql_type in types.items():
        # Integers are doubles too, because a cast to an integer would round a wrong fraction away. The
        # engines disagree on whether an undefined statistic is null or NaN.
        number = f"nullif(#{i + 1}::DOUBLE, 'NaN'::DOUBLE)"
        number = f"coalesce({number}, 0)" if zero_for_null else number
        values[i] = f"{number if is_number(sql_type) else f'#{i + 1}::{sql_type}'} AS c{i}"
    exact = [f"c{i} IS NULL" if is_fraction(sql_type) else f"c{i}" for i, sql_type in types.items()]
    fractions = [f"coalesce(c{i}, 0)" for i, sql_type in types.items() if is_fraction(sql_type)]
    sums = [f"sum({value} * (1 + h // {N_BUCKETS} % 1024 / 1024))" for value in fractions]
    sizes = [f"sum(greatest(abs({value}), 1))" for value in fractions]
    return f"""SELECT h % {N_BUCKETS} AS bucket, count(*) AS n, sum(h) AS hashes,
        [{", ".join(sums)}]::DOUBLE[] AS sums, [{", ".join(sizes)}]::DOUBLE[] AS sizes
        FROM (SELECT *, hash(label, {", ".join(exact)}) AS h
              FROM (SELECT {label} AS label, {", ".join(values.values())} FROM {rows})) GROUP BY bucket"""


def compare(work: Work, folder: Path, types: list[str], zero_for_null: bool, by_place: bool) -> None:
    read_as = {f"c{i}": "DOUBLE" if is_number(sql_type) else sql_type for i, sql_type in enumerate(types)}
    chosen = {i: sql_type for i, sql_type in enumerate(types) if not by_place or i in work.case.ordered_by}
    expected, given = (
        buckets(rows, chosen, "row_number() OVER ()" if by_place else "0", zero_for_null)
        for rows in (f"({work.duckdb_query})", f"read_csv('{ANSWER}', {DIALECT}, columns = {read_as})")
    )
    # DuckDB's side is kept, for the next answer to the same question.
    kept = folder / "checked" / f"{hashlib.sha256(expected.encode()).hexdigest()}.parquet"
    if not kept.exists():
        work.programs.query(f"{work.duckdb_views}COPY ({expected}) TO 'expected.parquet'", folder)
        (folder / "expected.parquet").rename(kept)
    far = f"[abs(e.sums[i] - g.sums[i]) > {TOLERANCE} * e.sizes[i] FOR i IN range(1, len(e.sums) + 1)]"
    counts = work.programs.query(
        f"""SELECT coalesce(sum(e.n), 0), coalesce(sum(g.n), 0),
            count(*) FILTER (e.hashes IS DISTINCT FROM g.hashes OR list_contains({far}, true))
            FROM 'checked/{kept.name}' AS e FULL JOIN ({given}) AS g USING (bucket)""",
        folder,
    )
    n_expected, n_given, n_wrong = map(int, counts.split("|"))
    if n_expected == 0:
        raise Failure("the answer has no rows, so it shows nothing: use more rows")
    if n_given != n_expected:
        raise Failure(f"{n_given} rows where DuckDB gives {n_expected}")
    if n_wrong:
        raise Failure("the rows are out of order" if by_place else "some rows differ from DuckDB's")


def answer_checksum(folder: Path) -> str:
    return run(["cksum", ANSWER], folder)


def check_answer(work: Work, folder: Path, checksum: str, zero_for_null: bool) -> None:
    """Remembers a pass by its checksum. `zero_for_null` allows for Polars, whose sum of nulls alone is 0."""
    passed = folder / "checked" / hashlib.sha256(f"{work.duckdb_query} {checksum}".encode()).hexdigest()
    if passed.exists():
        return
    passed.parent.mkdir(exist_ok=True)
    describe = f"{work.duckdb_views}SELECT column_type FROM (DESCRIBE ({work.duckdb_query}))"
    types = work.programs.query(describe, folder)
    compare(work, folder, types.splitlines(), zero_for_null, by_place=False)
    if work.case.ordered_by:
        compare(work, folder, types.splitlines(), zero_for_null, by_place=True)
    passed.touch()
