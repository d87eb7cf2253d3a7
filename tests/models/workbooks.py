"""Makes workbooks from their XML, and holds tv-read and tv-write against what ECMA-376 says that they hold.

    workbooks.py make FILE SHEET_XML [STRING...]    the content of <worksheet>, or - for standard input
    workbooks.py read|write FIRST_SEED COUNT
"""

import csv
import datetime
import io
import json
import os
import random
import re
import subprocess
import sys
import zipfile
from decimal import ROUND_HALF_UP, Context, Decimal
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
# By style. A number is the id of a built-in format.
FORMATS = [0, 14, 22, 21, 4, "00000", "[h]:mm", '[$-409]d\\ mmm "yyyy"', '[Red]0.0 "days"', "0.00%"]
LETTERS = [*'aé漢😀 ,"<&>\n\r\t\1_=', "_x0041_", "]]>"]


def relations(*targets):
    entries = "".join(f'<Relationship Id="r{i}" Type="{TYPES}/{kind}" Target="{target}"/>'
                      for i, (kind, target) in enumerate(targets))
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{entries}' \
           "</Relationships>"


def make(path, sheet, strings=(), is_1904=False):
    custom = "".join(f'<numFmt numFmtId="{200 - i}" formatCode={quoteattr(code)}/>'
                     for i, code in enumerate(FORMATS) if isinstance(code, str))
    styles = "".join(f'<xf numFmtId="{200 - i if isinstance(code, str) else code}"/>'
                     for i, code in enumerate(FORMATS))
    parts = {
        "_rels/.rels": relations(("officeDocument", "/xl/book.xml")),
        "xl/_rels/book.xml.rels": relations(
            ("worksheet", "cells.xml"), ("styles", "s.xml"), ("sharedStrings", "/xl/t.xml")),
        "xl/book.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{TYPES}"><workbookPr date1904="{int(is_1904)}"/>'
                       '<sheets><sheet name="One" r:id="r0"/></sheets></workbook>',
        "xl/s.xml": f'<styleSheet xmlns="{MAIN}"><numFmts>{custom}</numFmts><cellStyleXfs><xf numFmtId="14"/>'
                    f"</cellStyleXfs><cellXfs>{styles}</cellXfs></styleSheet>",
        "xl/t.xml": f'<sst xmlns="{MAIN}">{"".join(f"<si>{text}</si>" for text in strings)}</sst>',
        "xl/cells.xml": sheet if sheet.startswith("<?") else f'<worksheet xmlns="{MAIN}">{sheet}</worksheet>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def some_text(rng):
    return "t" + "".join(rng.choices(LETTERS, k=rng.choice([0, 1, 5]))) * (rng.random() < 0.3)


def rich(rng, text):
    runs = [re.sub("_(?=x0041_)|[\1\r]", lambda found: f"_x{ord(found[0]):04X}_", escape(run))
            for run in (text[:1], text[1:])]
    return rng.choice([f"<t>{''.join(runs)}</t>"] * 5 + [
        "".join(f'<r><rPr><b/></rPr><t xml:space="preserve">{run}</t></r>' for run in runs)
        + "<rPh><t>unseen</t></rPh>"])


def shown(value, n_decimals):
    number = Context(prec=15, rounding=ROUND_HALF_UP).create_decimal(repr(value)).normalize()
    return f"{number + 0:.{max(n_decimals, -number.as_tuple().exponent)}f}"


def some_cell(rng, kind, strings, epoch):
    """Its attributes, its content, and the text that it stands for."""
    day, second = rng.randrange(61, 80000), rng.randrange(86400)
    moment = epoch + datetime.timedelta(day, second)
    number = rng.choice([rng.randrange(-999, 999), rng.randrange(10**6) / 100 * 1.1, rng.random() / -1e3])
    text, formula = some_text(rng), rng.choice(["", "", "<f>A1&amp;B1</f>", '<f t="shared" si="0"/>'])
    if kind == "shared":
        strings.append(rich(rng, text))
        return ' t="s"', f"<v>{len(strings) - 1}</v>", text
    if kind == "inline":
        return ' t="inlineStr"', f"<is>{rich(rng, text)}</is>", text
    attributes, stored, text = {
        "number": ("", repr(number), shown(number, 0)),
        "money": (' s="4" t="n"', f"{number:.17E}", shown(number, 2)),
        "unit": (' s="8"', repr(number), shown(number, 1)),
        "share": (' s="9"', repr(number), shown(number, 0)),
        "code": (' s="5"', day, f"{day:05}"),
        "bool": (' t="b"', day % 2, ["false", "true"][day % 2]),
        "date": (f' s="{rng.choice([1, 7])}"', day, str(moment.date())),
        "time": (' s="2"', f"{day + second / 86400:.15g}", moment.isoformat()),
        "clock": (' s="3"', repr(second / 86400), str(moment.time())),
        "span": (' s="6"', repr(2 + second / 86400), f"{48 + moment.hour}:{moment:%M:%S}"),
        "missing": (' t="e"', "#N/A", ""),
    }[kind]
    return attributes, f"{formula}<v>{stored}</v>", text


def run(rng, *command):
    settings = {"TV_THREADS": rng.choice("13"), "TV_BATCH_ROWS": rng.choice(["3", "8192"]),
                "TV_MEMORY": rng.choice(["64K", "1G"])}
    return subprocess.check_output(command, env=os.environ | settings).decode()


def check_read(rng):
    kinds = "shared inline number money unit share code bool date time clock span missing".split()
    kinds = rng.sample(kinds, 5)
    is_1904, has_places, gap = rng.random() < 0.3, rng.random() < 0.8, rng.choice(["", "", "", "\n  "])
    epoch = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 30)
    top, left = 1 + has_places * rng.randrange(3), has_places * rng.randrange(3)
    n_rows = rng.choice([2, 40])
    strings, rows, expected = [], [], []
    for row in range(top, top + n_rows):
        cells, texts = [], []
        for column, kind in enumerate(["inline", *kinds, "shared"], left):
            attributes, content, text = some_cell(rng, "inline" if row == top else kind, strings, epoch)
            if row == top:
                content, text = f"<is><t>c{column}</t></is>", f"c{column}"
            elif column > left and rng.random() < 0.1:
                content = text = ""
            place = f' r="{chr(ord("A") + column)}{row}"' * has_places
            if content or not has_places or rng.random() < 0.5:
                cells.append(f"{gap}<c{place}{attributes}" + (f">{content}</c>" if content else "/>"))
            texts.append(text)
        rows.append(f'{gap}<row{f" r={quoteattr(str(row))}" * has_places} spans="1:9">{"".join(cells)}</row>')
        expected.append(texts)
    merges = ""
    for first in range(1, n_rows - 4, 9):
        column, length = rng.choice([0, 6]), rng.randint(1, 4)
        if expected[first][column]:
            letter = chr(ord("A") + left + column)
            merges += f'<mergeCell ref="{letter}{top + first}:{letter}{top + first + length}"/>'
            for texts in expected[first:first + length + 1]:
                texts[column] = expected[first][column]
    sheet = f"<sheetData>{''.join(rows)}</sheetData><mergeCells>{merges}</mergeCells>"
    make("book.xlsx", sheet, strings, is_1904)
    given = run(rng, "tv-read", "book.xlsx", "--skip-footer", "0", "--to", "csv")
    for got, wanted in zip(csv.reader(io.StringIO(given, newline="")), expected, strict=True):
        assert got == wanted, (got, wanted)


def stored_values(path):
    """Of the first sheet, by place: a Decimal, a bool or text."""
    values = {}
    sheet = ElementTree.fromstring(zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml"))
    for cell in sheet.iter(f"{{{MAIN}}}c"):
        assert cell.find(f"{{{MAIN}}}f") is None
        text = re.sub("_x([0-9A-F]{4})_", lambda found: chr(int(found[1], 16)), "".join(cell.itertext()))
        values[cell.get("r")] = {None: Decimal, "b": lambda truth: truth == "1"}.get(cell.get("t"), str)(text)
    return values


def check_write(rng):
    def as_number(value):
        return value if len(value.normalize(Context(prec=99)).as_tuple().digits) <= 15 else str(value)

    def as_day(date):
        return Decimal((date - datetime.date(1899, 12, 30)).days) if date.year > 1900 else str(date)

    makers = [
        (lambda: rng.randrange(-10**rng.choice([3, 15, 18]), 10**15), lambda n: as_number(Decimal(n)), "int"),
        (lambda: Decimal(rng.randrange(10**rng.choice([4, 20]))).scaleb(-2), as_number, "dec"),
        (lambda: rng.random() * 10**rng.randint(-30, 30), lambda x: Decimal(repr(x)), "float"),
        (lambda: datetime.date(rng.choice([1850, 1999, 2024]), 2, rng.randint(1, 28)), as_day, "date"),
        (lambda: rng.random() < 0.5, bool, "bool"),
        (lambda: rng.choice([some_text(rng), some_text(rng)[1:], "007", "12", "=1+1", "TRUE"]), str, "str"),
    ]
    expected, records = {f"{letter}1": f"c{i}" for i, letter in enumerate("ABCDEF")}, []
    for row in range(2, rng.choice([3, 60])):
        values = [None if rng.random() < 0.2 and row > 2 else make_value() for make_value, _, _ in makers]
        if row == 2:
            values[-1] = "text"
        expected |= {f"{letter}{row}": maker[1](value)
                     for letter, maker, value in zip("ABCDEF", makers, values) if value is not None}
        records.append(json.dumps({f"c{i}": value for i, value in enumerate(values)}, default=str))
    with open("table.ndjson", "w") as file:
        file.write("\n".join(records + ["{}"] * rng.randrange(3)) + "\n")
    read = ["tv-read", "table.ndjson"] + [f"--type=c{i}={maker[2]}" for i, maker in enumerate(makers)]
    for name in "a.xlsx", "b.xlsx":
        run(rng, *read, "-o", name)
    assert open("a.xlsx", "rb").read() == open("b.xlsx", "rb").read()
    assert stored_values("a.xlsx") == expected
    assert run(rng, "tv-read", "a.xlsx", "--to", "ndjson") == run(rng, *read, "--to", "ndjson")


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(sys.argv[2], sys.stdin.read() if sys.argv[3] == "-" else sys.argv[3],
             [f"<t>{text}</t>" for text in sys.argv[4:]])
        sys.exit()
    for seed in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        try:
            {"read": check_read, "write": check_write}[sys.argv[1]](random.Random(seed))
        except Exception:
            print(f"seed {seed}", file=sys.stderr)
            raise
