"""The questions, each as a pipeline, as SQL and as Polars code."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """{name} stands for a table, and the pipeline reads the first one in `sql`. In Polars, c is pl.col."""

    name: str
    pipeline: str
    sql: str
    polars: str
    ordered_by: tuple[int, ...] = ()  # the result's columns, from 0, whose order is part of the answer
    duckdb: str = ""  # where DuckDB has a faster spelling than `sql`
    clickhouse: str = ""  # likewise
    named: tuple[str, ...] = ()  # the tables, where `sql` has their bare names

    @property
    def tables(self) -> list[str]:
        return list(self.named) or list(dict.fromkeys(re.findall(r"{(\w+)}", self.sql)))


def grouped(name: str, keys: str, results: list[tuple[str, str, str]], table: str = "g") -> Case:
    """Each result is given for tv-group, SQL and Polars."""
    ours = " ".join(f"'r{i}={result[0]}'" for i, result in enumerate(results))
    sql = ", ".join(f"{result[1]} AS r{i}" for i, result in enumerate(results))
    polars = ", ".join(f"r{i}={result[2]}" for i, result in enumerate(results))
    return Case(
        name,
        f"tv-group --by {keys} {ours}",
        f"SELECT {keys}, {sql} FROM {{{table}}} GROUP BY {keys}",
        f"{table}.group_by({keys.split(',')}).agg({polars})",
    )


def total(column: str) -> tuple[str, str, str]:
    return f"sum({column})", f"sum({column})", f"c.{column}.sum()"


def mean(column: str) -> tuple[str, str, str]:
    return f"mean({column})", f"avg({column})", f"c.{column}.mean()"


COUNT = ("n()", "count(*)", "pl.len()")


def joined(name: str, left: str, right: str, key: str, kind: str = "inner") -> Case:
    return Case(
        name,
        f"tv-join --{kind} --by {key} {{{right}}}",
        f"SELECT * FROM {{{left}}} {kind.upper()} JOIN {{{right}}} USING ({key})",
        f"{left}.join({right}, on='{key}', how='{kind}')",
        clickhouse=f"""SELECT {left}.*, {right}.* EXCEPT ({key})
            FROM {{{left}}} {kind.upper()} JOIN {{{right}}} ON {left}.{key} = {right}.{key}""",
    )


def copied(name: str, table: str) -> Case:
    return Case(name, "tv-write", f"SELECT * FROM {{{table}}}", table)


def orders_joined(name: str, orders: str) -> Case:
    return Case(
        name,
        "tv-join --by user_id=id {users}",
        f"""SELECT order_id, user_id, amount, status, name, age, city
            FROM {{{orders}}} JOIN {{users}} ON user_id = id""",
        f"{orders}.join(users, left_on='user_id', right_on='id')",
    )


RACE = [
    grouped("q1", "id1", [total("v1")]),
    grouped("q2", "id1,id2", [total("v1")]),
    grouped("q3", "id3", [total("v1"), mean("v3")]),
    grouped("q4", "id4", [mean("v1"), mean("v2"), mean("v3")]),
    grouped("q5", "id6", [total("v1"), total("v2"), total("v3")]),
    grouped(
        "q6",
        "id4,id5",
        [("median(v3)", "median(v3)", "c.v3.median()"), ("sd(v3)", "stddev(v3)", "c.v3.std()")],
    ),
    grouped("q7", "id3", [("max(v1) - min(v2)", "max(v1) - min(v2)", "c.v1.max() - c.v2.min()")]),
    Case(
        "q8",
        "tv-select id6,v3 | tv-sort v3:desc | tv-head -n 2 --by id6",
        """SELECT id6, v3 FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place
           FROM {g}) AS ranked WHERE place <= 2""",
        "g.group_by('id6').agg(c.v3.top_k(2)).explode('v3')",
        duckdb="SELECT id6, unnest(max(v3, 2)) AS v3 FROM {g} GROUP BY id6",
        clickhouse="SELECT id6, -arrayJoin(groupArraySorted(2)(-v3)) AS best FROM {g} GROUP BY id6",
    ),
    grouped("q9", "id2,id4", [("cor(v1, v2)^2", "pow(corr(v1, v2), 2)", "pl.corr('v1', 'v2') ** 2")]),
    grouped("q10", "id1,id2,id3,id4,id5,id6", [total("v3"), COUNT]),
    joined("j1", "x", "small", "id1"),
    joined("j2", "x", "medium", "id2"),
    joined("j3", "x", "medium", "id2", "left"),
    joined("j4", "x", "medium", "id5"),
    joined("j5", "x", "big", "id3"),
    Case(
        "filter",
        "tv-filter 'v3 > 90 && id4 < 50'",
        "SELECT * FROM {g} WHERE v3 > 90 AND id4 < 50",
        "g.filter(c.v3 > 90, c.id4 < 50)",
    ),
    Case(
        "mutate",
        "tv-mutate 'r=v3 / v2' | tv-select id3,r",
        "SELECT id3, v3 / v2 AS r FROM {g}",
        "g.select('id3', r=c.v3 / c.v2)",
    ),
    Case("sort", "tv-sort v3", "SELECT * FROM {g} ORDER BY v3", "g.sort('v3', nulls_last=True)", (8,)),
    Case(
        "top",
        "tv-sort --top 10 v3:desc id3",
        "SELECT * FROM {g} ORDER BY v3 DESC, id3 LIMIT 10",
        "g.sort('v3', 'id3', descending=[True, False], nulls_last=True).head(10)",
        (8, 2),
    ),
    copied("copy", "g"),
]


def from_race(*names: str) -> list[Case]:
    return [case for case in RACE if case.name in names]


def rolling(name: str, width: int) -> Case:
    return Case(
        name,
        f"tv-mutate --by symbol 'r=roll_mean(price, {width})'",
        f"""SELECT *, avg(price) OVER (PARTITION BY symbol ORDER BY tick ROWS {width - 1} PRECEDING) AS r
            FROM {{trades}}""",
        f"trades.with_columns(r=c.price.rolling_mean({width}, min_samples=1).over('symbol'))",
    )


CELL_NAMES = [f"c{i}" for i in range(10)]
VERBS = [
    Case(
        "distinct",
        "tv-select id1,id2,id4 | tv-distinct",
        "SELECT DISTINCT id1, id2, id4 FROM {g}",
        "g.select('id1', 'id2', 'id4').unique()",
    ),
    Case(
        "rank",
        "tv-select id6,v3 | tv-mutate --by id6 'r=min_rank(v3)'",
        "SELECT id6, v3, rank() OVER (PARTITION BY id6 ORDER BY v3) AS r FROM {g}",
        "g.select('id6', 'v3', r=c.v3.rank('min').over('id6'))",
    ),
    rolling("rolling", 20),
    rolling("rolling-wide", 2000),
    Case(
        "regex",
        """tv-filter 'str_detect(id3, "[1-3]7.*[05]$")'""",
        "SELECT * FROM {g} WHERE regexp_matches(id3, '[1-3]7.*[05]$')",
        "g.filter(c.id3.str.contains('[1-3]7.*[05]$'))",
    ),
    Case(
        "longer",
        "tv-select id3,v1,v2 | tv-longer v1,v2",
        "UNPIVOT (SELECT id3, v1, v2 FROM {g}) ON v1, v2",
        "g.unpivot(['v1', 'v2'], index='id3')",
    ),
    Case(
        "wider",
        "tv-wider --names-from name --values-from value",
        f"PIVOT {{cells}} ON name IN {tuple(CELL_NAMES)} USING first(value)",
        f"cells.pivot('name', {CELL_NAMES}, index='id', values='value', aggregate_function='first')",
    ),
    Case(
        "asof",
        "tv-join --by symbol --asof tick {quotes}",
        "SELECT trades.*, bid FROM {trades} ASOF LEFT JOIN {quotes} USING (symbol, tick)",
        "trades.join_asof(quotes, on='tick', by='symbol', check_sortedness=False)",
    ),
]

NOTES = [
    grouped("group", "shop", [mean("stars")], "notes"),
    Case(
        "filter",
        "tv-filter 'stars == 1'",
        "SELECT * FROM {notes} WHERE stars = 1",
        "notes.filter(c.stars == 1)",
    ),
    copied("copy", "notes"),
]

FLIGHTS = [
    grouped("carriers", "carrier", [COUNT, mean("arr_delay")], "flights"),
    grouped("routes", "origin,dest,month", [total("distance"), mean("dep_delay")], "flights"),
    grouped(
        "planes", "tailnum", [("median(air_time)", "median(air_time)", "c.air_time.median()")], "flights"
    ),
    Case(
        "late",
        """tv-filter 'dep_delay > 60 && origin == "JFK"'""",
        "SELECT * FROM {flights} WHERE dep_delay > 60 AND origin = 'JFK'",
        "flights.filter(c.dep_delay > 60, c.origin == 'JFK')",
    ),
    Case(
        "sort",
        "tv-sort dep_delay",
        "SELECT * FROM {flights} ORDER BY dep_delay",
        "flights.sort('dep_delay', nulls_last=True)",
        (5,),
    ),
    copied("copy", "flights"),
]

TEN_ROWS = [
    copied("copy", "small"),
    Case("filter", "tv-filter 'id1 > 5'", "SELECT * FROM {small} WHERE id1 > 5", "small.filter(c.id1 > 5)"),
    grouped("group", "id4", [total("v2")], "small"),
    Case("sort", "tv-sort v2", "SELECT * FROM {small} ORDER BY v2", "small.sort('v2')", (2,)),
]

MEDIAN = Case(
    "median", "tv-group 'm=median(v3)'", "SELECT median(v3) AS m FROM {g}", "g.select(c.v3.median())"
)
THOUSAND_KEYS = Case(
    "count",
    "tv-group --by 'k=id6 % 1000' 'n=n()'",
    "SELECT id6 % 1000 AS k, count(*) AS n FROM {g} GROUP BY k",
    "g.group_by(k=c.id6 % 1000).len()",
)


def lake_where(name: str, test: tuple[str, str, str] | None) -> Case:
    whole = grouped(name, "id1", [total("v1"), mean("v3")], "lake")
    if not test:
        return whole
    return Case(
        name,
        f"tv-filter '{test[0]}' | {whole.pipeline}",
        whole.sql.replace("GROUP BY", f"WHERE {test[1]} GROUP BY"),
        whole.polars.replace("lake.", f"lake.filter({test[2]})."),
    )


LAKE = [
    lake_where("one", ("id4 == 42 && bucket == 2", "id4 = 42 AND bucket = 2", "c.id4 == 42, c.bucket == 2")),
    lake_where("tenth", ("id4 % 10 == 3", "id4 % 10 = 3", "c.id4 % 10 == 3")),
    lake_where("all", None),
]


def users_where(name: str, columns: str, column: str, bound: int) -> Case:
    return Case(
        name,
        f"tv-filter '{column} > {bound}' | tv-select {columns}",
        f"SELECT {columns} FROM {{users}} WHERE {column} > {bound}",
        f"users.filter(c.{column} > {bound}).select({columns.split(',')})",
    )


def parquet_cases(n_users: int) -> list[Case]:
    return [
        users_where("last-ids", "id,name", "id", n_users * 98 // 100),
        users_where("oldest", "id,name,age,city", "age", 79),
        users_where("names", "name", "age", 70),
        grouped("cities", "city", [COUNT], "users"),
        orders_joined("join", "orders"),
    ]
