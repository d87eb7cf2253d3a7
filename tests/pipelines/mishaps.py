#!/usr/bin/env python3
"""Runs pipelines whose stages start late or are killed, several at once. Each must give the right table or
fail, and none may hang."""
import argparse
import collections
import concurrent.futures
import pathlib
import random
import subprocess
import sys
import tempfile
import time

N_ROWS = 60000
ROWS = [(i, f"k{i % 7}", "0.5" if i == N_ROWS - 9 else str(i % 10)) for i in range(N_ROWS)]
COUNTS = collections.Counter(k for _, k, v in ROWS if float(v) > 0.2)
# One late decimal makes the first guess at the type of v wrong.
PIPELINES = [
    (["tv-read t.csv", "tv-filter v>0.2", "tv-select k", "tv-group --by k", "tv-sort k --to csv"],
     "k,n\n" + "".join(f"{k},{n}\n" for k, n in sorted(COUNTS.items()))),
    (["tv-read t.csv", "tv-sort v id:desc", "tv-select id", "tv-head -n 2 --to csv"], "id\n59990\n59980\n"),
    (["tv-read t.csv", "tv-select id --to csv", "tv-filter id>=100", "tv-group --to csv"],
     f"n\n{N_ROWS - 100}\n"),
    (["tv-read t.csv", "cat", "tv-filter id<50000", "tv-group m=max(id) --to csv"], "m\n49999\n"),
]


def try_run(seed, folder):
    rng = random.Random(seed)
    commands, expected = rng.choice(PIPELINES)
    stages, source = [], subprocess.DEVNULL
    for command in commands:
        time.sleep(rng.choice([0, 0, 0.002, 0.06]))
        stages.append(subprocess.Popen(command.split(), cwd=folder, stdin=source, stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL))
        if len(stages) > 1:
            source.close()
        source = stages[-1].stdout
    is_killed = rng.random() < 0.5
    if is_killed:
        time.sleep(rng.random() * 0.01)
        rng.choice(stages).kill()
    try:
        output = stages[-1].communicate(timeout=60)[0].decode()
        for stage in stages:
            stage.wait(60)
    except subprocess.TimeoutExpired:
        for stage in stages:
            stage.kill()
        return f"run {seed} hangs"
    if stages[-1].returncode == 0:
        return "right" if output == expected else f"run {seed} gives {output[:80]!r}"
    return "failed" if is_killed else f"run {seed} fails"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    count = parser.parse_args().count
    with tempfile.TemporaryDirectory() as folder, concurrent.futures.ThreadPoolExecutor(8) as pool:
        pathlib.Path(folder, "t.csv").write_text("id,k,v\n" + "".join(f"{i},{k},{v}\n" for i, k, v in ROWS))
        outcomes = collections.Counter(pool.map(lambda seed: try_run(seed, folder), range(count)))
    print(dict(outcomes))
    return outcomes["right"] + outcomes["failed"] < count


if __name__ == "__main__":
    sys.exit(main())
