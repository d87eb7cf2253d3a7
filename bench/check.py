"""Compares an answer with DuckDB's: columns by position, rows in any order, fractions to nine digits."""

from pathlib import Path

from programs import Failure
from sides import ANSWER, Work

TOLERANCE = 1e-9
DIALECT = """auto_detect = false, header = true, delim = ',', quote = '"', escape = '"' """


def is_fraction(sql_type: str) -> bool:
    return sql_type.startswith(("DOUBLE", "FLOAT", "DECIMAL"))


def differs(column: int, sql_type: str, zero_for_null: bool) -> str:
    expected, given = f"expected.c{column}", f"given.c{column}"
    if is_fraction(sql_type):
        # The engines disagree on whether an undefined statistic is null or NaN.
        expected, given = (f"nullif({value}, 'NaN'::DOUBLE)" for value in (expected, given))
        far = f"abs({expected} - {given}) > {TOLERANCE} * greatest(abs({expected}), 1)"
        test = f"coalesce({far}, {expected} IS DISTINCT FROM {given})"
    else:
        test = f"{expected} IS DISTINCT FROM {given}"
    if zero_for_null and (is_fraction(sql_type) or "INT" in sql_type):
        return f"({test} AND NOT ({expected} IS NULL AND {given} IS NOT DISTINCT FROM 0))"
    return f"({test})"


def check_answer(work: Work, folder: Path, zero_for_null: bool) -> None:
    """`zero_for_null` allows for Polars, whose sum of nothing but nulls is 0."""
    query = work.duckdb_query
    types = work.programs.query(f"SELECT column_type FROM (DESCRIBE ({query}))", folder).splitlines()
    # Integers are read as doubles too, because a cast to an integer would round a wrong fraction away.
    read_as = {f"c{i}": "DOUBLE" if is_fraction(t) or "INT" in t else t for i, t in enumerate(types)}
    casts = ", ".join(f"#{i}::{sql_type} AS {name}" for i, (name, sql_type) in enumerate(read_as.items(), 1))
    # Fractions sort last, so that rounding cannot pair the wrong rows.
    order = ", ".join(f"c{i}" for i in sorted(range(len(types)), key=lambda i: is_fraction(types[i])))
    tests = [differs(i, sql_type, zero_for_null) for i, sql_type in enumerate(types)]
    counts = work.programs.query(
        f"""CREATE TABLE expected AS SELECT {casts} FROM ({query});
            CREATE TABLE given AS FROM read_csv('{ANSWER}', {DIALECT}, columns = {read_as});
            SELECT count(*) FROM expected; SELECT count(*) FROM given;
            SELECT count(*) FROM (FROM expected ORDER BY {order}) AS expected
                POSITIONAL JOIN (FROM given ORDER BY {order}) AS given WHERE {" OR ".join(tests)};
            SELECT count(*) FROM expected POSITIONAL JOIN given
                WHERE {" OR ".join(tests[i] for i in work.case.ordered_by) or "false"}""",
        folder,
    )
    n_expected, n_given, n_wrong, n_misplaced = map(int, counts.split())
    if n_expected == 0:
        raise Failure("the answer has no rows, so it shows nothing: use more rows")
    if n_given != n_expected:
        raise Failure(f"{n_given} rows where DuckDB gives {n_expected}")
    if n_wrong:
        raise Failure(f"{n_wrong} of {n_expected} rows differ from DuckDB's")
    if n_misplaced:
        raise Failure(f"{n_misplaced} of {n_expected} rows are out of order")
