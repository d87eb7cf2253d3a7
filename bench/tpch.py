"""Five queries after TPC-H, on seeded tables with that schema's value ranges. These are not TPC-H results."""

from cases import Case
from tables import Column, Table, pick, serial, uniform

NATIONS = (
    "ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,IRAN,IRAQ,JAPAN,JORDAN,"
    "KENYA,MOROCCO,MOZAMBIQUE,PERU,CHINA,ROMANIA,SAUDI ARABIA,VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES"
)
REGION_OF_NATION = [0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1]
REGIONS = "AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST"
SEGMENTS = "AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY"


def money(cents: str) -> str:
    return f"(({cents}) / 100)::DECIMAL(15,2)"


def order_date(key: str) -> str:
    """A function of the key, so that an order and its line items agree."""
    return f"(DATE '1992-01-01' + ({key} * 2654435761 % 4294967296 % 2406)::INT)"


def line_items(n_items: int, n_orders: int, n_suppliers: int) -> Table:
    ranges = [
        ("supplier", n_suppliers, 1),
        ("quantity", 50, 1),
        ("price", 120000, 90000),
        ("discount", 11, 0),
        ("tax", 9, 0),
        ("to_ship", 121, 1),
        ("to_receive", 30, 1),
        ("coin", 2, 1),
    ]
    return Table(
        n_items,
        [serial("l_orderkey", n_orders), *(uniform(*each) for each in ranges)],
        f"""SELECT l_orderkey, supplier AS l_suppkey, {money("quantity * 100")} AS l_quantity,
            {money("quantity * price")} AS l_extendedprice, {money("discount")} AS l_discount,
            {money("tax")} AS l_tax, {order_date("l_orderkey")} + to_ship::INT AS l_shipdate,
            l_shipdate + to_receive::INT AS l_receiptdate,
            if(l_receiptdate > DATE '1995-06-17', 'N', {pick("coin", "R,A")}) AS l_returnflag,
            if(l_shipdate > DATE '1995-06-17', 'O', 'F') AS l_linestatus FROM drawn""",
    )


def tables(n_items: int) -> dict[str, Table]:
    """Only the columns that the queries use are made."""
    n_orders, n_customers, n_suppliers = n_items // 4, n_items // 40, max(n_items // 600, 25)
    texts = [
        Column("c_name", "rising", n_customers, 1, "Customer#", 9),
        Column("c_address", "uniform", 10**15, 1, "Street "),
        Column("c_phone", "uniform", 10**10, 0, "tel-", 10),
        Column("c_comment", "uniform", 10**18, 1, "asks that all parcels be left with the neighbour at "),
    ]
    return {
        "lineitem": line_items(n_items, n_orders, n_suppliers),
        "purchase": Table(
            n_orders,
            [serial("o_orderkey", n_orders), uniform("o_custkey", n_customers)],
            f"SELECT *, {order_date('o_orderkey')} AS o_orderdate, 0 AS o_shippriority FROM drawn",
        ),
        "customer": Table(
            n_customers,
            [
                serial("c_custkey", n_customers),
                *texts,
                uniform("c_nationkey", 25, 0),
                uniform("cents", 1099999),
                uniform("segment", 5),
            ],
            f"""SELECT COLUMNS('^c_'), {money("cents - 100000")} AS c_acctbal,
                {pick("segment", SEGMENTS)} AS c_mktsegment FROM drawn""",
        ),
        "supplier": Table(
            n_suppliers, [serial("s_suppkey", n_suppliers), uniform("s_nationkey", 25, 0)], "FROM drawn"
        ),
        "nation": Table(
            25,
            [serial("n_nationkey", 25, 0)],
            f"""SELECT *, {pick("n_nationkey + 1", NATIONS)} AS n_name,
                {REGION_OF_NATION}[n_nationkey + 1] AS n_regionkey FROM drawn""",
        ),
        "region": Table(
            5,
            [serial("r_regionkey", 5, 0)],
            f"SELECT *, {pick('r_regionkey + 1', REGIONS)} AS r_name FROM drawn",
        ),
    }


NET = "l_extendedprice * (1 - l_discount)"
# Polars rounds a product of decimals to the scale of its operands, so it is given floats.
POLARS_NET = "(c.l_extendedprice.cast(float) * (1 - c.l_discount.cast(float)))"
CUSTOMER = "c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment"

CASES = [
    Case(
        "q1",
        "",
        f"""SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS gross,
            sum({NET}) AS net, sum({NET} * (1 + l_tax)) AS charge, avg(l_quantity) AS mean_quantity,
            avg(l_extendedprice) AS mean_price, avg(l_discount) AS mean_discount, count(*) AS n
            FROM {{lineitem}} WHERE l_shipdate <= DATE '1998-09-02'
            GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""",
        f"""lineitem.filter(c.l_shipdate <= pl.date(1998, 9, 2)).group_by('l_returnflag', 'l_linestatus')
            .agg(c.l_quantity.sum(), c.l_extendedprice.sum(), net={POLARS_NET}.sum(),
                 charge=({POLARS_NET} * (1 + c.l_tax.cast(float))).sum(), a=c.l_quantity.mean(),
                 b=c.l_extendedprice.mean(), d=c.l_discount.mean(), n=pl.len())
            .sort('l_returnflag', 'l_linestatus')""",
        (0, 1),
    ),
    Case(
        "q3",
        "",
        f"""SELECT l_orderkey, o_orderdate, o_shippriority, sum({NET}) AS revenue
            FROM {{customer}}, {{purchase}}, {{lineitem}}
            WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
            GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10""",
        f"""customer.filter(c.c_mktsegment == 'BUILDING')
            .join(purchase, left_on='c_custkey', right_on='o_custkey')
            .join(lineitem, left_on='o_orderkey', right_on='l_orderkey')
            .filter(c.o_orderdate < pl.date(1995, 3, 15), c.l_shipdate > pl.date(1995, 3, 15))
            .group_by('o_orderkey', 'o_orderdate', 'o_shippriority').agg(revenue={POLARS_NET}.sum())
            .sort('revenue', 'o_orderdate', descending=[True, False]).head(10)""",
        (3,),
    ),
    Case(
        "q5",
        "",
        f"""SELECT n_name, sum({NET}) AS revenue
            FROM {{customer}}, {{purchase}}, {{lineitem}}, {{supplier}}, {{nation}}, {{region}}
            WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
            AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
            AND r_name = 'ASIA' AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
            GROUP BY n_name ORDER BY revenue DESC""",
        f"""region.filter(c.r_name == 'ASIA').join(nation, left_on='r_regionkey', right_on='n_regionkey')
            .join(customer, left_on='n_nationkey', right_on='c_nationkey')
            .join(purchase, left_on='c_custkey', right_on='o_custkey')
            .filter(c.o_orderdate.is_between(pl.date(1994, 1, 1), pl.date(1994, 12, 31)))
            .join(lineitem, left_on='o_orderkey', right_on='l_orderkey')
            .join(supplier, left_on=['l_suppkey', 'n_nationkey'], right_on=['s_suppkey', 's_nationkey'])
            .group_by('n_name').agg(revenue={POLARS_NET}.sum()).sort('revenue', descending=True)""",
        (1,),
    ),
    Case(
        "q6",
        "",
        """SELECT sum(l_extendedprice * l_discount) AS revenue FROM {lineitem}
           WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
           AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24""",
        """lineitem.filter(c.l_shipdate.is_between(pl.date(1994, 1, 1), pl.date(1994, 12, 31)),
                           c.l_discount.is_between(0.05, 0.07), c.l_quantity < 24)
           .select((c.l_extendedprice.cast(float) * c.l_discount.cast(float)).sum())""",
    ),
    Case(
        "q10",
        "",
        f"""SELECT {CUSTOMER}, sum({NET}) AS revenue FROM {{customer}}, {{purchase}}, {{lineitem}}, {{nation}}
            WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND c_nationkey = n_nationkey
            AND o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1994-01-01' AND l_returnflag = 'R'
            GROUP BY {CUSTOMER} ORDER BY revenue DESC LIMIT 20""",
        f"""customer.join(purchase, left_on='c_custkey', right_on='o_custkey')
            .filter(c.o_orderdate.is_between(pl.date(1993, 10, 1), pl.date(1993, 12, 31)))
            .join(lineitem.filter(c.l_returnflag == 'R'), left_on='o_orderkey', right_on='l_orderkey')
            .join(nation, left_on='c_nationkey', right_on='n_nationkey')
            .group_by({CUSTOMER.split(", ")}).agg(revenue={POLARS_NET}.sum())
            .sort('revenue', descending=True).head(20)""",
        (7,),
    ),
]
