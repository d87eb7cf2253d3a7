#!/usr/bin/env python3
"""Times whole commands beside DuckDB and Polars, checks their answers, and prints Markdown."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from cases import Case
from chart import race_chart
from measure import measure
from programs import Failure, Programs, run
from report import Row, setting, suite_table
from sides import Side, Work
from suites import Suite, all_suites, all_tables
from tables import Store

FEWEST_ROWS = 10_000
OPERATORS = "operators"


def folder_path(text: str) -> Path:
    return Path(text).resolve()


def name_list(text: str) -> list[str]:
    return text.split(",")


def parse_options() -> argparse.Namespace:
    suite_names = [suite.name for suite in all_suites(FEWEST_ROWS)] + [OPERATORS]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--suites", type=name_list, default=["race"], help=f"all, or some of: {', '.join(suite_names)}")
    add("--cases", type=name_list, help="only these cases, as q1,sort")
    add("--sides", type=name_list, help="only these columns of the tables, as planned,duckdb")
    add("--ours", action="store_true", help="leave out the peers")
    add(
        "--rows", type=int, default=10_000_000, help="rows in the race's tables; the others are in proportion"
    )
    add("--runs", type=int, default=3, help="timed runs of each command; 0 only checks the answers")
    add("--no-check", action="store_true", help="do not compare answers with DuckDB's")
    add("--show", action="store_true", help="make the data, and print the commands without running them")
    add("--chart", type=Path, help="write the race as an SVG chart")
    add("--build", type=folder_path, default="build")
    add("--data", type=folder_path, help="where tables are kept (default: BUILD/bench-data)")
    add("--peers", type=folder_path, help="an environment with bin/duckdb, and bin/python with Polars")
    add("--r-home", type=folder_path, help="an environment with bin/Rscript and nycflights13")
    options = parser.parse_args()
    if options.suites == ["all"]:
        options.suites = suite_names
    if unknown := set(options.suites) - set(suite_names):
        parser.error(f"no suite named {', '.join(sorted(unknown))}")
    if options.rows < FEWEST_ROWS:
        parser.error(f"--rows must be at least {FEWEST_ROWS}")
    return options


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.programs = Programs(options.build, options.peers, options.r_home)
        self.n_passed = 0
        self.n_failed = 0

    def prepare(self, suite: Suite, case: Case, side: Side) -> tuple[Work, Path]:
        n_rows = int(self.options.rows * side.scale)
        root = self.options.data or self.options.build / "bench-data"
        store = Store(self.programs, root, n_rows, suite.variant, all_tables(n_rows))
        work = Work(self.programs, case, side.extension or suite.extension)
        for table in case.tables:
            store.need(table, work.extension)
        return work, store.folder

    def run_side(self, suite: Suite, case: Case, side: Side, row: Row) -> None:
        work, folder = self.prepare(suite, case, side)
        if self.options.show:
            print(f"# {suite.name} {case.name} {side.name}, in {folder}\n{' | '.join(side.stages(work))}")
            return
        reference = None if self.options.no_check else replace(work, extension=suite.extension)
        result = measure(side, work, reference, folder, self.options.runs)
        for other, earlier in row.items():
            if side.same_bytes and other.same_bytes and earlier and earlier.digest != result.digest:
                raise Failure(f"the bytes differ from those of {other.name}")
        row[side] = result

    def run_case(self, suite: Suite, case: Case, sides: list[Side]) -> Row:
        row: Row = dict.fromkeys(sides)
        for side in sides:
            try:
                self.run_side(suite, case, side, row)
                self.n_passed += 1
            except Failure as failure:
                print(f"{suite.name} {case.name} {side.name}: {failure}", file=sys.stderr)
                # A peer that cannot do the work is a finding for the table, and no fault of ours.
                self.n_failed += not side.is_peer
        return row

    def run_suite(self, suite: Suite) -> None:
        options = self.options
        sides = [side for side in suite.sides if not options.sides or side.name in options.sides]
        sides = [side for side in sides if not (options.ours and side.is_peer)]
        cases = [case for case in suite.cases if not options.cases or case.name in options.cases]
        rows = {case.name: self.run_case(suite, case, sides) for case in cases}
        if not rows or not sides or options.show or not options.runs:
            return
        print(suite_table(suite, rows), flush=True)
        if options.chart and suite.name == "race":
            options.chart.write_text(race_chart(rows, options.rows))


def main() -> int:
    options = parse_options()
    os.environ["PATH"] = f"{options.build / 'bin'}{os.pathsep}{os.environ['PATH']}"
    bench = Bench(options)
    if options.runs and not options.show:
        print(setting(bench.programs, options.rows, options.runs, not options.ours), flush=True)
    for suite in all_suites(options.rows):
        if suite.name in options.suites:
            bench.run_suite(suite)
    if OPERATORS in options.suites and not options.show:
        print(run([str(options.build / "bench" / OPERATORS)]))
        bench.n_passed += 1
    if not options.show:
        print(f"{bench.n_passed} passed, {bench.n_failed} failed", file=sys.stderr)
    return 1 if bench.n_failed or not bench.n_passed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(f"bench: {error}")
