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
    table = markdown(header, [*body, ["Geometric mean", *times, *means]])
    n_runs = [result.n_runs for row in rows for result in row.values() if result] or [0]
    runs = f"{min(n_runs)} to {max(n_runs)}" if min(n_runs) < max(n_runs) else n_runs[0]
    caption = f"`--suites {suite.name} --rows {sheet.n_rows}`. Runs of each command: {runs}. {sheet.setting}"
    return f"### {suite.title}\n\n{table}\n{caption}\n"


def setting(programs: Programs, with_peers: bool) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2**30
    processor = model[1] if model else platform.machine()
    text = f"{processor}, {len(os.sched_getaffinity(0))} cores, {gigabytes:.0f} GB."
    if with_peers:
        polars = run([programs.python, "-c", "import polars; print(polars.__version__)"]).strip()
        text += f" DuckDB {run([programs.duckdb, '--version']).split()[0].lstrip('v')}, Polars {polars}."
    return text
