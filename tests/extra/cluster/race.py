"""Runs the benchmark's race on small tables under GNU parallel, and prints the cases whose bytes differ."""
import subprocess
import sys
from pathlib import Path

import cases
from programs import Programs
from sides import ANSWER, Work, planned
from suites import all_tables
from tables import Store

N_ROWS = 20000
WAYS = ["--shards 1", "--shards 3 --small 1", "--shards 16"]

programs = Programs(Path(sys.argv[1]), None, None)
store = Store(programs, Path.cwd(), N_ROWS, "plain", all_tables(N_ROWS))


def answer(case, options):
    subprocess.run(planned(Work(programs, case, "csv"), options)[0], shell=True, cwd=store.folder, check=True)
    return (store.folder / ANSWER).read_bytes()


faults = []
for case in cases.RACE:
    for table in case.tables:
        store.need(table, "csv")
    local = answer(case, "")
    faults += [f"{case.name} {way}" for way in WAYS if answer(case, f"-q --on parallel {way}") != local]
sys.exit("\n".join(faults) or None)
