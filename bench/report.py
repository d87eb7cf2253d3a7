"""Results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import Result
from programs import Programs, run
from sides import Side
from suites import Ratio, Suite

Row = dict[str, Result | None]  # by side; None for one that failed


@dataclass(frozen=True)
class Sheet:
    """What one suite gave: rows by case, or a finished table as `text`."""

    setting: str
    n_rows: int
    rows: dict[str, Row]
    text: str = ""


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *rows])


def seconds(row: Row, side: Side) -> float | None:
    result = row.get(side.name)
    return result.seconds if result else None


def least_seconds(row: Row, sides: Sequence[Side]) -> float | None:
    return min(filter(None, (seconds(row, side) for side in sides)), default=None)


def ratio_of(row: Row, ratio: Ratio) -> float | None:
    over, under = least_seconds(row, ratio.over), seconds(row, ratio.under)
    return over / under if over and under else None


def figure(value: float | None, places: int) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def overall(values: Sequence[float | None]) -> float | None:
    """No mean is given over fewer than all the cases."""
    present = [value for value in values if value]
    return geometric_mean(present) if len(present) == len(values) else None


def time_figure(value: float | None) -> str:
    return figure(value, 4 if value and value < 0.1 else 3)


def cell(row: Row, side: Side) -> str:
    if result := row.get(side.name):
        return f"{time_figure(result.seconds)} ({result.megabytes:.0f})"
    return "failed" if side.name in row else "-"


def suite_table(suite: Suite, sheet: Sheet) -> str:
    rows = sheet.rows.values()
    sides = [side for side in suite.sides if any(side.name in row for row in rows)]
    ratios = [ratio for ratio in suite.ratios if any(ratio_of(row, ratio) for row in rows)]
    body = [
        [name, *(cell(row, side) for side in sides), *(figure(ratio_of(row, ratio), 2) for ratio in ratios)]
        for name, row in sheet.rows.items()
    ]
    times = [time_figure(overall([seconds(row, side) for row in rows])) for side in sides]
    means = [f"**{figure(overall([ratio_of(row, ratio) for row in rows]), 2)}**" for ratio in ratios]
    header = ["Case", *(side.name for side in sides), *(ratio.title for ratio in ratios)]
    if len(body) > 1:
        body.append(["Geometric mean", *times, *means])
    return markdown(header, body)


def condensed_table(sheets: Sequence[tuple[Suite, Sheet]]) -> str:
    """Suites of the same cases side by side: of each one's first ratio, our time and the ratio."""

    def both(rows: Sequence[Row], ratio: Ratio) -> str:
        time = overall([seconds(row, ratio.under) for row in rows])
        return f"{time_figure(time)} ({figure(overall([ratio_of(row, ratio) for row in rows]), 2)}x)"

    body = [
        [case.name, *(both([sheet.rows.get(case.name, {})], suite.ratios[0]) for suite, sheet in sheets)]
        for case in sheets[0][0].cases
    ]
    means = [f"**{both(list(sheet.rows.values()), suite.ratios[0])}**" for suite, sheet in sheets]
    return markdown(["Case", *(suite.name for suite, _ in sheets)], [*body, ["Geometric mean", *means]])


def folded_table(table: str, n_across: int) -> str:
    """A long, narrow Markdown table, with its rows in several columns."""
    header, _, *rows = [line.strip("| ").split(" | ") for line in table.splitlines()]
    height = -(-len(rows) // n_across)
    rows += [[""] * len(header)] * (height * n_across - len(rows))
    return markdown(header * n_across, [sum(rows[first::height], []) for first in range(height)])


def run_counts(sheet: Sheet) -> str:
    n_runs = [result.n_runs for row in sheet.rows.values() for result in row.values() if result] or [0]
    return f"{min(n_runs)} to {max(n_runs)}" if min(n_runs) < max(n_runs) else str(n_runs[0])


def setting(programs: Programs, with_peers: bool) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2**30
    processor = model[1] if model else platform.machine()
    text = f"{processor}, {len(os.sched_getaffinity(0))} cores, {gigabytes:.0f} GB."
    if with_peers:
        polars = run([programs.python, "-c", "import polars; print(polars.__version__)"]).strip()
        text += f" DuckDB {run([programs.duckdb, '--version']).split()[0].lstrip('v')}, Polars {polars}."
    return text
