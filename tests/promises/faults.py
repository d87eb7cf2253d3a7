"""Fails the allocations, reads or writes of commands in turn. Checks that nothing is lost or left behind.

faults.py alloc|read|write|short COMMANDS

bash runs each line of the file COMMANDS, in which `faulty` prefixes the tool under test. A line must write
the file out.csv, and ends in `# no read` if it reads none. The calls to fail are a sample that thins out.
With TV_EVERY_FAULT set, it begins with each of the first 300, and thins more slowly.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

OUTPUT = Path("out.csv")
FIRED = Path("fired")
OLD = b"old\n"
MESSAGE = re.compile(r"tv-[a-z]+: .* \[(io|out-of-memory)\]\n(  .*\n)*")


def attempt(command, fault):
    OUTPUT.write_bytes(OLD)
    FIRED.unlink(missing_ok=True)
    script = f'faulty() {{ TV_FAULT={fault} TV_FAULT_FIRED={FIRED} "$@"; }}; {command}'
    environment = os.environ | {"TMPDIR": os.getcwd()}
    return subprocess.run(
        ["bash", "-c", script], env=environment, stderr=subprocess.PIPE, errors="replace", timeout=120
    )


def judge(done, expected):
    if leftovers := list(Path().glob("**/.tv-*")):
        for path in leftovers:
            path.unlink()
        return "a temporary file is left"
    if "Sanitizer" in done.stderr or "runtime error" in done.stderr:
        return "a sanitizer's report"
    if done.returncode == 0:
        return None if OUTPUT.read_bytes() == expected else "success with a wrong result"
    if done.returncode != 2 or OUTPUT.read_bytes() != OLD:
        return "a crash, or the old output is lost"
    return None if MESSAGE.match(done.stderr) else "not the fault's message"


def sweep(kind, command):
    """Returns a complaint, or None."""
    clean = attempt(command, "none")
    expected = OUTPUT.read_bytes()
    if clean.returncode or expected == OLD:
        return f"fails without a fault\n{clean.stderr}"
    if kind == "short":
        done = attempt(command, kind)
        return f"fails\n{done.stderr}" if done.returncode else judge(done, expected)
    nth = 1
    while True:
        done = attempt(command, f"{kind}:{nth}")
        if complaint := judge(done, expected):
            return f"{kind}:{nth}: status {done.returncode}: {complaint}\n{done.stderr}"
        if not FIRED.exists():
            return None if nth > 1 or command.endswith(f"# no {kind}") else f"no {kind} fault fired"
        nth += 1 + (max(nth - 300, 0) // 16 if "TV_EVERY_FAULT" in os.environ else nth // 2)


def main(kind, commands):
    failed = False
    for command in Path(commands).read_text().splitlines():
        if complaint := sweep(kind, command):
            print(command, complaint, sep="\n")
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
