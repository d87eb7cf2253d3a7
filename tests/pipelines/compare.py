#!/usr/bin/env python3
"""Runs seeded random pipelines as written, without demand, through a foreign program, as tv-plan prints them,
fused, and in shards, and compares the bytes.
Each way gets its own threads, batch size and memory. Case N is the same in every run, so
`--first N --count 1 --keep DIR` leaves its tables to look at."""
import argparse
import collections
import concurrent.futures
import os
import pathlib
import random
import re
import shlex
import subprocess
import sys
import tempfile

from stages import make_pipeline
from tables import make_tables

CASES_PER_TABLE = 10
CRASH = re.compile(r"\[truncated\]|Sanitizer|runtime error|Segmentation|Abort|not found|\[usage\]|\[syntax\]")


def settings(rng, n_rows):
    choices = {"TV_THREADS": [1, 2, 3, 7], "TV_BATCH_ROWS": [None, 1000] + [2, 7, 64] * (n_rows < 1000),
               "TV_MEMORY": [None, None, "64K", "2M"], "TV_SIMD": [None, None, "scalar"]}
    chosen = {name: rng.choice(values) for name, values in choices.items()}
    return "export " + " ".join(f"{name}={value}" for name, value in chosen.items() if value) + "; "


def run(command, folder):
    try:
        done = subprocess.run(["bash", "-c", command], cwd=folder, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=120)
    except subprocess.TimeoutExpired:
        return 124, b"", "no answer in 120 s"
    return done.returncode, done.stdout, done.stderr.decode(errors="replace")


def ways(rng, pipeline, options):
    plan, text = options.planner, '"$P"'
    yield "undemanding", f"export TV_DEMAND=off; {pipeline}"
    stages = pipeline.split(" | ")
    stages.insert(rng.randrange(len(stages)) + 1, "{ cat || true; }")
    yield "interrupted", "set -o pipefail; " + " | ".join(stages)
    yield "printed", f'text=$({plan} {text}) && eval "$text"'
    yield "fused", f"{plan} --run {text}"
    if rng.random() >= options.sharded or re.search(r"(tv-write|cat) \|", pipeline):
        return
    cluster = f"--shards {rng.choice([1, 3, 3, 16])} --small {rng.choice(['1', '1', '1G'])} --work-dir work"
    if options.on:
        yield "sharded", f"rm -rf work; {plan} --run --on {options.on} {cluster} {text}"
    else:
        yield "sharded", f'rm -rf work; jobs=$({plan} --on parallel {cluster} {text}) && sh -c "$jobs"'


def try_case(number, n_rows, folder, options, tally):
    """Gives a description of what is wrong, or None."""
    rng = random.Random(f"pipeline {number}")
    pipeline = make_pipeline(rng, n_rows)
    status, expected, messages = run(pipeline, folder)
    if status not in (0, 1, 2) or CRASH.search(messages):
        return f"case {number}, written: status {status}\n  {pipeline}\n  {messages}"
    tally["written"] += status == 0
    for way, command in ways(rng, pipeline, options):
        command = settings(rng, n_rows) + command
        got, output, messages = run(f"P={shlex.quote(pipeline)}; {command}", folder)
        # A plan may succeed where the pipeline fails, and some steps cannot spill.
        excused = status != 0 or (got == 2 and "TV_MEMORY" in command and "memory limit" in messages)
        # So may tools that know what the next one needs.
        if way in ("undemanding", "interrupted"):
            excused = got != 0 or "memory limit" in messages
        if got not in (0, 1, 2) or CRASH.search(messages) or not (excused or (got, output) == (0, expected)):
            return f"case {number}, {way}: status {got}, other bytes\n  {pipeline}\n  {command}\n  {messages}"
        tally[way] += not excused
    return None


def try_table(numbers, options):
    tally, faults = collections.Counter(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(options.keep or scratch)
        folder.mkdir(exist_ok=True)
        n_rows = make_tables(random.Random(f"table {numbers[0] // CASES_PER_TABLE}"), folder)
        for number in numbers:
            faults.append(try_case(number, n_rows, folder, options, tally))
    return tally, [fault for fault in faults if fault]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="tables to work on at once")
    parser.add_argument("--sharded", type=float, default=0.3, help="the share of cases to run in shards too")
    parser.add_argument("--on", choices=["parallel", "slurm"], help="else sh runs the printed jobs")
    parser.add_argument("--planner", default="tv-plan")
    parser.add_argument("--keep", help="a folder for the tables")
    options = parser.parse_args()
    build = os.environ.get("TV_BUILD", pathlib.Path(__file__).resolve().parents[2] / "build")
    os.environ["PATH"] = f"{build}/bin:{os.environ['PATH']}"

    tables = collections.defaultdict(list)
    for number in range(options.first, options.first + options.count):
        tables[number // CASES_PER_TABLE].append(number)
    total, n_faults = collections.Counter(), 0
    with concurrent.futures.ThreadPoolExecutor(1 if options.keep else options.jobs) as pool:
        for tally, faults in pool.map(lambda numbers: try_table(numbers, options), tables.values()):
            total += tally
            n_faults += len(faults)
            print("".join(fault.rstrip() + "\n" for fault in faults), end="", flush=True)
    print(f"{options.count} pipelines, {total['written']} without an error; equal bytes from "
          f"{total['undemanding']} without demand, {total['interrupted']} through cat, "
          f"{total['printed']} printed, {total['fused']} fused and {total['sharded']} sharded; "
          f"{n_faults} faults")
    # Pipelines that mostly fail would compare nothing.
    n_fewest = min(total[way] for way in ("fused", "undemanding", "interrupted"))
    return n_faults > 0 or n_fewest < options.count // 2


if __name__ == "__main__":
    sys.exit(main())
