"""A sheet of 500,000 rows and 12 columns, to CSV beside calamine and from CSV beside XlsxWriter."""

import shlex

from cases import copied
from sides import ANSWER, Side, Work, planned
from tables import Column, Table, measure, pick, serial, uniform

BOOK = "answer.xlsx"
CASES = [copied("copy", "ledger")]


def tables(n_rows: int) -> dict[str, Table]:
    n_rows //= 20
    drawn = [
        serial("id", n_rows),
        uniform("days", 2000),
        uniform("seconds", 86400),
        Column("customer", "zipf", n_rows // 10, prefix="Customer "),
        Column("item", "uniform", 5000, prefix="SKU-", width=6),
        uniform("place", 4),
        uniform("units", 200),
        uniform("cents", 500000),
        measure("weight"),
        uniform("coin", 2),
    ]
    query = f"""SELECT id, DATE '2020-01-01' + days::INT AS day,
        TIMESTAMP '2020-01-01' + to_seconds(days * 86400 + seconds) AS shipped, customer, item,
        {pick("place", "North,South,East,West")} AS region, units, cents / 100 AS price, weight,
        coin = 1 AS paid, if(units % 5 = 0, 'Call back about order ' || id, NULL) AS note,
        days % 30 / 100 AS discount FROM drawn"""
    return {"ledger": Table(n_rows, drawn, query)}


def in_polars(work: Work, code: str) -> list[str]:
    return [shlex.join([work.programs.excel_python, "-c", f"import polars as pl\n{code}"])]


def by_calamine(work: Work, book: str = "ledger.xlsx") -> list[str]:
    return in_polars(work, f"pl.read_excel('{book}').write_csv('{ANSWER}')")


def from_book(work: Work) -> list[str]:
    return by_calamine(work, BOOK)


def to_book(work: Work) -> list[str]:
    return [f"tv-write -i ledger.csv -o {BOOK}"]


def by_xlsxwriter(work: Work) -> list[str]:
    """Row by row, which takes less time and memory than Polars' own write_excel."""
    lines = [
        "import xlsxwriter",
        "table = pl.read_csv('ledger.csv', try_parse_dates=True)",
        "options = {'constant_memory': True, 'default_date_format': 'yyyy-mm-dd hh:mm:ss'}",
        "options |= {'strings_to_urls': False, 'strings_to_formulas': False}",
        f"with xlsxwriter.Workbook('{BOOK}', options) as book:",
        "    sheet = book.add_worksheet()",
        "    sheet.write_row(0, 0, table.columns)",
        "    for number, row in enumerate(table.iter_rows(), 1):",
        "        sheet.write_row(number, 0, row)",
    ]
    return in_polars(work, "\n".join(lines))


READ = Side("planned", planned, extension="xlsx")
CALAMINE = Side("calamine", by_calamine, is_peer=True, extension="xlsx")
WRITE = Side("direct", to_book, converts=from_book)
XLSXWRITER = Side("xlsxwriter", by_xlsxwriter, is_peer=True, converts=from_book)
