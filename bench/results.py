"""The saved results, and the part of README.md and the chart that are made from them."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from chart import race_chart
from measure import Result
from report import Sheet, suite_table
from suites import OPERATORS, all_suites

FOLDER = Path(__file__).parent
RESULTS = FOLDER / "results.json"
HEADING = "\n## Results\n"


def load() -> dict[str, Sheet]:
    sheets = {}
    for name, saved in (json.loads(RESULTS.read_text()) if RESULTS.exists() else {}).items():
        rows = {
            case: {side: Result(**result) if result else None for side, result in row.items()}
            for case, row in saved["rows"].items()
        }
        sheets[name] = Sheet(saved["setting"], saved["n_rows"], rows, saved["text"])
    return sheets


def save(name: str, sheet: Sheet) -> None:
    """A case replaces its saved row whole, so that every ratio comes from one run."""
    sheets = load()
    old = sheets.get(name)
    is_alike = old and (old.setting, old.n_rows) == (sheet.setting, sheet.n_rows)
    sheets[name] = replace(sheet, rows=old.rows | sheet.rows) if old and is_alike else sheet
    RESULTS.write_text(json.dumps({key: asdict(value) for key, value in sheets.items()}) + "\n")

    tables = [suite_table(suite, sheets[suite.name]) for suite in all_suites(0) if suite.name in sheets]
    if OPERATORS in sheets:
        tables.append(f"{sheets[OPERATORS].text}\n{sheets[OPERATORS].setting}\n")
    legend = "Seconds, with peak megabytes in brackets. `--save` writes this section from `results.json`.\n"
    readme = FOLDER / "README.md"
    readme.write_text("\n".join([readme.read_text().split(HEADING)[0] + HEADING, legend, *tables]))
    if "race" in sheets:
        (FOLDER / "race.svg").write_text(race_chart(sheets["race"].rows, sheets["race"].n_rows))
