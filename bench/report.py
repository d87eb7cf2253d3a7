"""Results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from measure import Result
from programs import Programs, run
from sides import Side
from suites import Ratio, Suite

Row = dict[Side, Result | None]  # None for a side that failed


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *rows])


def seconds(row: Row, side: Side) -> float | None:
    result = row.get(side)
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


def cell(result: Result | None) -> str:
    return f"{figure(result.seconds, 3)} ({result.megabytes:.0f})" if result else "failed"


def suite_table(suite: Suite, rows: dict[str, Row]) -> str:
    sides = list(next(iter(rows.values())))
    ratios = [ratio for ratio in suite.ratios if any(ratio_of(row, ratio) for row in rows.values())]
    body = [
        [name, *(cell(row[side]) for side in sides), *(figure(ratio_of(row, ratio), 2) for ratio in ratios)]
        for name, row in rows.items()
    ]
    times = [figure(overall([seconds(row, side) for row in rows.values()]), 3) for side in sides]
    means = [f"**{figure(overall([ratio_of(row, ratio) for row in rows.values()]), 2)}**" for ratio in ratios]
    header = ["Case", *(side.name for side in sides), *(ratio.title for ratio in ratios)]
    return f"### {suite.title}\n\n" + markdown(header, [*body, ["Geometric mean", *times, *means]])


def setting(programs: Programs, n_rows: int, n_runs: int, with_peers: bool) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2**30
    processor = model[1] if model else platform.machine()
    text = f"{processor}, {len(os.sched_getaffinity(0))} cores, {gigabytes:.0f} GB. "
    if with_peers:
        polars = run([programs.python, "-c", "import polars; print(polars.__version__)"]).strip()
        text += f"DuckDB {run([programs.duckdb, '--version']).split()[0].lstrip('v')}, Polars {polars}. "
    return text + f"{n_rows:,} rows.\nSeconds (median of {n_runs}), with peak megabytes in brackets.\n"
