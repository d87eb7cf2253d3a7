"""Runs the pipelines of answers.txt, and prints each cell that differs from R's.

    tidyverse.py FOLDER
"""

import math
import re
import subprocess
import sys
from pathlib import Path


def same(ours, theirs):
    """R prints 15 digits, and rounds at each step."""
    try:
        return ours == theirs or math.isclose(float(ours), float(theirs), rel_tol=1e-12, abs_tol=1e-13)
    except ValueError:
        return False


def differences(given, expected):
    """No value holds a comma."""
    ours, theirs = ([line.split(",") for line in text.splitlines()] for text in (given, expected))
    ours[:1] = [[name.strip('"') if name.strip('"').isdigit() else name for name in row] for row in ours[:1]]
    if ours[:1] != theirs[:1] or len(ours) != len(theirs):
        yield f"gives\n{given}and R\n{expected}"
        return
    for number, (row, wanted) in enumerate(zip(ours, theirs)):
        for name, cell, answer in zip(ours[0], row, wanted, strict=True):
            if not same(cell, answer):
                yield f"row {number}, {name}: gives {cell!r}, and R {answer!r}"


def main(folder):
    cases = re.split(r"^\$ (.*)\n", Path(folder, "answers.txt").read_text(), flags=re.MULTILINE)[1:]
    n_wrong = 0
    for pipeline, expected in zip(cases[::2], cases[1::2]):
        done = subprocess.run(f"{pipeline} --to csv", shell=True, cwd=folder, capture_output=True, text=True)
        found = [done.stderr] if done.returncode else list(differences(done.stdout, expected))
        if found:
            n_wrong += 1
            print(f"$ {pipeline}", *found, sep="\n")
    print(f"{len(cases) // 2} pipelines, {n_wrong} wrong")
    return n_wrong > 0 or not cases


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
