"""Times one side of one case with hyperfine."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from programs import run
from sides import ANSWER


@dataclass(frozen=True)
class Effort:
    """A command runs once, and then again for as long as it stays within both bounds."""

    n_runs: int
    seconds: float


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float
    n_runs: int


def hyperfine(command: str, folder: Path, n_runs: int) -> list[float]:
    options = ["--runs", str(n_runs), "--prepare", f"rm -f {ANSWER}", "--export-json", "times.json"]
    run(["hyperfine", "--shell", "bash -o pipefail", "--show-output", *options, command], folder)
    return list(json.loads((folder / "times.json").read_text())["results"][0]["times"])


def measure(stages: list[str], folder: Path, effort: Effort) -> Result:
    """Leaves the answer in the folder. The first run also sums each stage's peak resident size."""
    log = folder / "memory.log"
    log.unlink(missing_ok=True)
    times = hyperfine(" | ".join(f"command time -f %M -a -o {log.name} {s}" for s in stages), folder, 1)
    n_more = min(effort.n_runs, int(effort.seconds / max(times[0], 0.001))) - 1
    if n_more > 0:
        times += hyperfine(" | ".join(stages), folder, n_more)
    return Result(round(median(times), 5), round(sum(map(int, log.read_text().split())) / 1024), len(times))
