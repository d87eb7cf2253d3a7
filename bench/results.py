"""The saved results, and the part of README.md and the chart that are made from them.

As a program, it prints that part, or the full tables of the suites that it is given.
"""

import json
import sys
import textwrap
from dataclasses import asdict, replace
from pathlib import Path

from cases import RACE
from chart import race_chart
from measure import Result
from report import Sheet, condensed_table, folded_table, run_counts, suite_table
from suites import LIVE, OPERATORS, all_suites

FOLDER = Path(__file__).parent
RESULTS = FOLDER / "results.json"
HEADING = "\n## Results\n\n"
RERUNS_LEGEND = """Our seconds, and the ratio: for `stored` to DuckDB on its own file, for `threads` to
one thread, and for the others to the faster peer.
"""


def load() -> dict[str, Sheet]:
    sheets = {}
    for name, saved in (json.loads(RESULTS.read_text()) if RESULTS.exists() else {}).items():
        rows = {
            case: {side: Result(**result) if result else None for side, result in row.items()}
            for case, row in saved["rows"].items()
        }
        sheets[name] = Sheet(saved["setting"], saved["n_rows"], rows, saved["text"])
    return sheets


def section(sheets: dict[str, Sheet]) -> str:
    """The first suite's setting is stated once, and another's only where it differs."""
    saved = [(suite, sheets[suite.name]) for suite in all_suites(0) if suite.name in sheets]
    usual = saved[0][1] if saved else Sheet("", 0, {})

    def method(name: str) -> str:
        sheet = sheets[name]
        rows = "" if sheet.n_rows == usual.n_rows else f" at `--rows {sheet.n_rows}`"
        setting = "" if sheet.setting == usual.setting else f" ({sheet.setting})"
        return f"`{name}` {run_counts(sheet)}{rows}{setting}"

    counts = ", ".join(method(suite.name) for suite, _ in saved)
    parts = [
        f"Seconds, with peak megabytes in brackets, at `--rows {usual.n_rows}`. {usual.setting}\n\n"
        f"{textwrap.fill(f'Runs of each command: {counts}.', 120)}\n"
    ]
    reruns = [(suite, sheet) for suite, sheet in saved if suite.cases == RACE and suite.name != "race"]
    for suite, sheet in saved:
        if (suite, sheet) not in reruns:
            parts.append(f"### {suite.title} (`{suite.name}`)\n\n{suite_table(suite, sheet)}")
        elif suite is reruns[0][0]:
            parts.append(f"### The race under other conditions\n\n{RERUNS_LEGEND}\n{condensed_table(reruns)}")
    if LIVE in sheets:
        parts.append(f"### Endless input (`{LIVE}`)\n\n{sheets[LIVE].text}\n{sheets[LIVE].setting}\n")
    if OPERATORS in sheets:
        table = folded_table(sheets[OPERATORS].text, 3)
        parts.append(f"### Operators (`{OPERATORS}`)\n\n{table}\n{sheets[OPERATORS].setting}\n")
    return "\n".join(parts)


def save(name: str, sheet: Sheet) -> None:
    """A case replaces its saved row whole, so that every ratio comes from one run."""
    sheets = load()
    old = sheets.get(name)
    is_alike = old and (old.setting, old.n_rows) == (sheet.setting, sheet.n_rows)
    sheets[name] = replace(sheet, rows=old.rows | sheet.rows) if old and is_alike else sheet
    RESULTS.write_text(json.dumps({key: asdict(value) for key, value in sheets.items()}) + "\n")
    readme = FOLDER / "README.md"
    readme.write_text(readme.read_text().split(HEADING)[0] + HEADING + section(sheets))
    if "race" in sheets:
        (FOLDER / "race.svg").write_text(race_chart(sheets["race"].rows, sheets["race"].n_rows))


if __name__ == "__main__":
    named = [suite_table(suite, load()[suite.name]) for suite in all_suites(0) if suite.name in sys.argv[1:]]
    print("\n".join(named) if sys.argv[1:] else section(load()), end="")
