#!/usr/bin/env python3
"""Times whole commands beside DuckDB and Polars, checks their answers, and prints Markdown."""

import argparse
import hashlib
import os
import sys
from dataclasses import replace
from pathlib import Path

import live
import results
import tpch_folder
from cases import Case
from check import answer_checksum, check_answer
from measure import Effort, Result, measure
from programs import Failure, Programs, run
from report import Row, Sheet, setting, suite_table
from sides import ANSWER, Side, Work
from suites import LIVE, OPERATORS, Suite, all_suites, all_tables
from tables import Store

FEWEST_ROWS = 10_000


def folder_path(text: str) -> Path:
    return Path(text).resolve()


def name_list(text: str) -> list[str]:
    return text.split(",")


def parse_options() -> argparse.Namespace:
    suite_names = [suite.name for suite in all_suites(FEWEST_ROWS)] + [LIVE, OPERATORS]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--suites", type=name_list, default=["race"], help=f"all, or some of: {', '.join(suite_names)}")
    add("--cases", type=name_list, help="only these cases, as q1,sort")
    add("--sides", type=name_list, help="only these columns of the tables, as planned,duckdb")
    add("--ours", action="store_true", help="leave out the peers")
    add(
        "--rows", type=int, default=10_000_000, help="rows in the race's tables; the others are in proportion"
    )
    add("--runs", type=int, default=30, help="the most runs of a command; 0 only checks the answers")
    add("--seconds", type=float, default=10, help="repeat a command only within this time (default: 10)")
    add("--no-check", action="store_true", help="do not compare answers with DuckDB's")
    add("--show", action="store_true", help="make the data, and print the commands without running them")
    add("--save", action="store_true", help="update results.json, README.md and race.svg in bench/")
    add("--build", type=folder_path, default="build")
    add("--data", type=folder_path, help="where tables are kept (default: BUILD/bench-data)")
    add("--tpch", type=folder_path, help="a folder with TPC-H's NAME.parquet and queries/NAME.sql")
    add("--peers", type=folder_path, help="an environment with bin/duckdb, and bin/python with Polars")
    add("--r-home", type=folder_path, help="an environment with bin/Rscript and nycflights13")
    options = parser.parse_args()
    if options.suites == ["all"]:
        options.suites = suite_names
    if unknown := set(options.suites) - set(suite_names):
        parser.error(f"no suite named {', '.join(sorted(unknown))}")
    if options.rows < FEWEST_ROWS:
        parser.error(f"--rows must be at least {FEWEST_ROWS}")
    if options.save and (options.show or options.no_check or not options.runs):
        parser.error("--save takes only timed and checked results")
    return options


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.programs = Programs(options.build, options.peers, options.r_home)
        self.is_timed = options.runs > 0 and not options.show
        self.setting = setting(self.programs, not options.ours) if self.is_timed else ""
        # Suites share the commands that they have in common. Each has its result and its answer's checksum.
        self.done: dict[tuple[Path, str], tuple[Result, str]] = {}
        self.root: Path = options.data or options.build / "bench-data"
        self.tpch: Path = options.tpch or self.root / f"{options.rows}-dbgen"
        self.n_passed = 0
        self.n_failed = 0

    def prepare(self, suite: Suite, case: Case, side: Side) -> tuple[Work, Path]:
        n_rows = int(self.options.rows * side.scale)
        store = Store(self.programs, self.root, n_rows, suite.variant, all_tables(n_rows))
        work = Work(self.programs, case, side.extension or suite.extension)
        if suite.is_tpch:
            folder = self.root / f"tpch-{hashlib.sha256(bytes(self.tpch)).hexdigest()[:8]}"
            for file in work.files.values():
                tpch_folder.need(self.programs, self.tpch, folder / file)
            return work, folder
        for table in case.tables:
            store.need(table, work.extension)
        return work, store.folder

    def run_command(self, suite: Suite, side: Side, work: Work, folder: Path) -> tuple[Result, str]:
        options = self.options
        files = " ".join(work.files.values())
        run(["sh", "-c", f"find -L {files} -type f | xargs cat > {os.devnull}"], folder)
        try:
            result = measure(side.stages(work), folder, Effort(options.runs, options.seconds))
            if not side.answers or (side.is_peer and self.is_timed):
                return result, ""
            if side.converts:
                run(["sh", "-c", *side.converts(work)], folder)
            checksum = answer_checksum(folder)
            if not options.no_check:
                reference = replace(work, extension=suite.extension)
                check_answer(reference, folder, checksum, zero_for_null=side.name.startswith("polars"))
            return result, checksum
        finally:
            (folder / ANSWER).unlink(missing_ok=True)

    def run_side(self, suite: Suite, case: Case, side: Side, checksums: set[str]) -> Result | None:
        work, folder = self.prepare(suite, case, side)
        command = " | ".join(side.stages(work))
        if self.options.show:
            print(f"# {suite.name} {case.name} {side.name}, in {folder}\n{command}")
            return None
        if (folder, command) not in self.done:
            self.done[folder, command] = self.run_command(suite, side, work, folder)
        result, checksum = self.done[folder, command]
        if side.same_bytes:
            checksums.add(checksum)
            if len(checksums) > 1:
                raise Failure("the bytes differ among the forms of the pipeline")
        return result

    def run_case(self, suite: Suite, case: Case, sides: list[Side]) -> Row:
        row: Row = {side.name: None for side in sides}
        checksums: set[str] = set()
        for side in sides:
            try:
                row[side.name] = self.run_side(suite, case, side, checksums)
                self.n_passed += 1
            except Failure as failure:
                print(f"{suite.name} {case.name} {side.name}: {failure}", file=sys.stderr)
                # A peer that cannot do the work is a finding for the table, and no fault of ours.
                self.n_failed += not side.is_peer
        return row

    def run_suite(self, suite: Suite) -> None:
        options = self.options
        if suite.is_tpch:
            if not options.tpch and not tpch_folder.make(self.programs, self.tpch, options.rows / 10**7):
                print(f"{suite.name} needs --tpch, or DuckDB's tpch extension", file=sys.stderr)
                return
            suite = replace(suite, cases=tpch_folder.cases(self.tpch))
        sides = [side for side in suite.sides if not options.sides or side.name in options.sides]
        sides = [side for side in sides if not (options.ours and side.is_peer)]
        cases = [case for case in suite.cases if sides and (not options.cases or case.name in options.cases)]
        sheet = Sheet(self.setting, options.rows, {})
        for case in cases:
            sheet.rows[case.name] = self.run_case(suite, case, sides)
            if options.save:
                results.save(suite.name, sheet)
        if cases and self.is_timed:
            print(f"### {suite.title}\n\n{suite_table(suite, sheet)}\n{sheet.setting}\n", flush=True)

    def run_live(self) -> None:
        table = live.table(self.options.rows, self.is_timed)
        self.n_passed += 1
        if self.is_timed:
            print(table)
        if self.options.save:
            results.save(LIVE, Sheet(setting(self.programs, with_peers=False), 0, {}, table))

    def run_operators(self) -> None:
        table = run([str(self.options.build / "bench" / OPERATORS), *([] if self.is_timed else ["1"])])
        self.n_passed += 1
        if self.is_timed:
            print(table)
        if self.options.save:
            results.save(OPERATORS, Sheet(setting(self.programs, with_peers=False), 0, {}, table))


def main() -> int:
    options = parse_options()
    os.environ["PATH"] = f"{options.build / 'bin'}{os.pathsep}{os.environ['PATH']}"
    bench = Bench(options)
    for suite in all_suites(options.rows):
        if suite.name in options.suites:
            bench.run_suite(suite)
    if LIVE in options.suites and not options.show:
        bench.run_live()
    if OPERATORS in options.suites and not options.show:
        bench.run_operators()
    if not options.show:
        print(f"{bench.n_passed} passed, {bench.n_failed} failed", file=sys.stderr)
    return 1 if bench.n_failed or not bench.n_passed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(f"bench: {error}")
