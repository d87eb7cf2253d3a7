"""Orders with a list of items and a list of tags, as NDJSON and as Parquet."""

import os
import shlex

from cases import Case
from sides import ANSWER, Side, Work
from tables import Column, Table, pick, serial, uniform

CONVERTED = "answer.parquet"
N_PRODUCTS = 10000
TAGS = "gift,express,bulk,fragile,return,member,coupon,pickup,abroad,insured,sample,repeat"


def tables(n_rows: int) -> dict[str, Table]:
    drawn = [
        serial("id", n_rows),
        Column("customer", "zipf", n_rows // 10),
        uniform("days", 1000),
        uniform("n_items", 9, 0),
        uniform("n_tags", 4, 0),
    ]

    def draw(salt: str, count: int) -> str:
        return f"(hash(id || '/' || i || '{salt}') % {count})::INT"

    item = f"""{{'sku': 'SKU-' || {draw("sku", N_PRODUCTS)}, 'qty': 1 + {draw("qty", 9)},
        'price': (1 + {draw("price", 50000)}) / 100}}"""
    query = f"""SELECT id, customer, DATE '2022-01-01' + days::INT AS day,
        [{pick(f"1 + {draw('tag', 12)}", TAGS)} FOR i IN range(n_tags)] AS tags,
        [{item} FOR i IN range(n_items)] AS items FROM drawn"""
    return {"baskets": Table(n_rows, drawn, query, is_nested=True)}


CASES = [
    Case(
        "unnest",
        "tv-unnest items | tv-group --by items.sku 'qty=sum(items.qty)'",
        "SELECT item.sku, sum(item.qty) FROM (SELECT unnest(items) AS item FROM {baskets}) GROUP BY item.sku",
        "baskets.select('items').explode('items').drop_nulls().unnest('items')"
        ".group_by('sku').agg(c.qty.sum())",
    ),
    Case(
        "filter",
        "tv-filter 'list_contains(tags, \"gift\")' | tv-select id,customer,day",
        "SELECT id, customer, day FROM {baskets} WHERE list_contains(tags, 'gift')",
        "baskets.filter(c.tags.list.contains('gift')).select('id', 'customer', 'day')",
    ),
]

# The query is what the check sees of the Parquet file.
FLATTENED = """SELECT id, customer, day, array_to_string(tags, '/'), unnest(items, recursive := true)
    FROM {baskets}"""
COPY = [Case("convert", "tv-write", FLATTENED, "baskets")]


def in_duckdb(work: Work, script: str) -> list[str]:
    setup = "SET preserve_insertion_order = false"
    return [shlex.join([work.programs.duckdb, "-init", os.devnull, "-c", f"{setup}; {script}"])]


def flatten(work: Work) -> list[str]:
    query = FLATTENED.format(baskets=f"'{CONVERTED}'")
    return [f"{in_duckdb(work, f'COPY ({query}) TO {ANSWER!r}')[0]} && rm {CONVERTED}"]


def by_us(work: Work) -> list[str]:
    return [f"tv-write -i baskets.ndjson -o {CONVERTED}"]


def by_duckdb(work: Work) -> list[str]:
    return in_duckdb(work, f"COPY (FROM 'baskets.ndjson') TO '{CONVERTED}'")


def by_polars(work: Work) -> list[str]:
    sink = f"sink_parquet('{CONVERTED}', compression='snappy', maintain_order=False)"
    code = f"import polars as pl\npl.scan_ndjson('baskets.ndjson').{sink}"
    return [shlex.join([work.programs.python, "-c", code])]


CONVERT = Side("direct", by_us, converts=flatten)
CONVERTING_PEERS = (
    Side("duckdb", by_duckdb, is_peer=True, converts=flatten),
    Side("polars", by_polars, is_peer=True, converts=flatten),
)
