"""Workbooks from openpyxl and XlsxWriter read right, and ours read right in openpyxl and calamine."""

import subprocess
import tempfile
import unittest
from datetime import date, datetime, time
from importlib.util import find_spec
from pathlib import Path

NAMES = ["n", "price", "day", "at", "paid", "code", "note"]
ROWS = [
    [1, 0.1 + 0.7, date(2024, 2, 29), datetime(2024, 2, 29, 23, 59, 59), True, "007", "=1+1"],
    [-2, 1234.5, date(1999, 12, 31), datetime(1970, 1, 1, 0, 0, 1), False, "12", ' <é>\n"a"'],
    [3, None, None, None, None, None, None],
]
TEXT = '''n,price,day,at,paid,code,note
1,0.8,2024-02-29,2024-02-29T23:59:59,true,007,=1+1
-2,1234.5,1999-12-31,1970-01-01T00:00:01,false,12," <é>
""a"""
3,,,,,,
'''


def tool(*command, given=None):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


@unittest.skipUnless(all(map(find_spec, ["openpyxl", "xlsxwriter", "python_calamine"])), "needs those three")
class Workbooks(unittest.TestCase):
    def setUp(self):
        self.path = str(Path(self.enterContext(tempfile.TemporaryDirectory())) / "book.xlsx")

    def test_from_openpyxl(self):
        import openpyxl

        for iso_dates in False, True:
            book = openpyxl.Workbook(iso_dates=iso_dates)
            for row in [NAMES, *ROWS]:
                book.active.append(row)
            book.active["G2"].data_type = "s"
            book.save(self.path)
            self.assertEqual(tool("tv-write", "-i", self.path), TEXT)

    def test_from_xlsxwriter(self):
        import xlsxwriter

        for option in "constant_memory", "date_1904", "use_zip64":
            with xlsxwriter.Workbook(self.path, {option: True, "strings_to_formulas": False}) as book:
                sheet = book.add_worksheet()
                formats = {2: book.add_format({"num_format": 14}), 3: book.add_format({"num_format": 22})}
                for number, row in enumerate([NAMES, *ROWS]):
                    for column, value in enumerate(row):
                        sheet.write(number, column, value, formats.get(column))
            self.assertEqual(tool("tv-write", "-i", self.path), TEXT)

    def test_ours(self):
        import openpyxl
        from python_calamine import CalamineWorkbook

        tool("tv-write", "-o", self.path, given=TEXT)
        rows = [NAMES] + [[round(v, 2) if isinstance(v, float) else v for v in row] for row in ROWS]
        self.assertEqual(CalamineWorkbook.from_path(self.path).get_sheet_by_index(0).to_python(),
                         [["" if value is None else value for value in row] for row in rows])
        sheet = openpyxl.load_workbook(self.path).active
        for row in rows[1:3]:
            row[2] = datetime.combine(row[2], time())
        self.assertEqual([list(row) for row in sheet.values], rows)
        self.assertEqual((sheet.freeze_panes, sheet["G2"].data_type), ("A2", "s"))
