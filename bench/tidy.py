"""The verbs that complete, separate, update and total. They read Parquet, so that parsing hides nothing."""

from cases import Case
from tables import Column, Table, serial, uniform

AS_DRAWN = "FROM drawn"


def tables(n_rows: int) -> dict[str, Table]:
    shop, day = Column("shop", "uniform", 1000, prefix="s"), uniform("day", n_rows // 1000)
    kind = Column("kind", "uniform", 20, prefix="k")
    parts = [serial("id", n_rows), shop, uniform("aisle", 40), uniform("item", 100000)]
    every = Column("id", "shuffled", n_rows)
    changed = Column("id", "shuffled", n_rows // 10, n_rows * 95 // 100)  # half of them are new
    return {
        "visits": Table(n_rows, [shop, day, uniform("paid", 500)], AS_DRAWN),
        "codes": Table(n_rows, parts, "SELECT id, concat(shop, '-A', aisle, '-', item) AS code FROM drawn"),
        "stock": Table(n_rows, [every, shop, kind, uniform("units", 500)], AS_DRAWN),
        "changes": Table(n_rows // 10, [changed, uniform("units", 500)], AS_DRAWN),
    }


CASES = [
    Case(
        "complete",
        "tv-complete shop,day",
        """SELECT shop, day, paid FROM (SELECT DISTINCT shop FROM {visits})
           CROSS JOIN (SELECT DISTINCT day FROM {visits}) LEFT JOIN {visits} USING (shop, day)""",
        """visits.select('shop').unique().join(visits.select('day').unique(), how='cross')
           .join(visits, on=['shop', 'day'], how='left')""",
    ),
    Case(
        "separate",
        "tv-separate code --delim - --into shop,aisle,item",
        """SELECT id, p[1] AS shop, p[2] AS aisle, p[3] AS item
           FROM (SELECT id, string_split(code, '-') AS p FROM {codes})""",
        """codes.with_columns(c.code.str.split_exact('-', 2).struct.rename_fields(['shop', 'aisle', 'item']))
           .unnest('code')""",
    ),
    Case(
        "ties",
        "tv-sort --top 10 --ties units:desc",
        """SELECT * FROM {stock} WHERE units >=
           (SELECT min(units) FROM (SELECT units FROM {stock} ORDER BY units DESC LIMIT 10))
           ORDER BY units DESC""",
        "stock.filter(c.units >= c.units.top_k(10).min()).sort('units', descending=True)",
        (3,),
    ),
    Case(
        "upsert",
        "tv-join --upsert --by id {changes}",
        """SELECT id, shop, kind, coalesce(changes.units, stock.units) AS units
           FROM {stock} FULL JOIN {changes} USING (id)""",
        "stock.update(changes, on='id', how='full', maintain_order='none')",
    ),
    Case(
        "totals",
        "tv-group --by kind,shop --totals 'total=sum(units)' 'average=mean(units)'",
        """SELECT coalesce(kind, 'Total') AS kind, coalesce(shop, 'Total') AS shop, total, average
           FROM (SELECT kind, shop, sum(units) AS total, avg(units) AS average FROM {stock}
                 GROUP BY ROLLUP (kind, shop))""",
        """pl.concat(
           stock.group_by(keys).agg(total=c.units.sum(), average=c.units.mean())
           for keys in [['kind', 'shop'], ['kind', pl.lit('Total').alias('shop')],
                        [pl.lit('Total').alias('kind'), pl.lit('Total').alias('shop')]])""",
    ),
]
