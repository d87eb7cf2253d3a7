"""Runs one side of one case: once for its answer and memory, which warms the cache, then under hyperfine."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from check import check_answer
from programs import run
from sides import ANSWER, Side, Work


@dataclass(frozen=True)
class Result:
    seconds: float | None  # None when only answers were asked for
    megabytes: float
    digest: str


def peak_megabytes(stages: list[str], folder: Path) -> float:
    """The sum of each stage's peak resident size."""
    log = folder / "memory.log"
    log.unlink(missing_ok=True)
    watched = " | ".join(f"command time -f %M -a -o {log.name} {stage}" for stage in stages)
    run(["bash", "-o", "pipefail", "-c", watched], folder)
    return sum(map(int, log.read_text().split())) / 1024


def median_seconds(stages: list[str], folder: Path, n_runs: int) -> float:
    options = ["--runs", str(n_runs), "--prepare", f"rm -f {ANSWER}", "--export-json", "times.json"]
    run(["hyperfine", *options, " | ".join(stages)], folder)
    return float(json.loads((folder / "times.json").read_text())["results"][0]["median"])


def check_once(side: Side, work: Work, folder: Path, digest: str) -> None:
    """A check is slow, so a pass is remembered: ours by its bytes, a peer's by its command."""
    identity = f"{work.duckdb_query} {side.stages(work) if side.is_peer else digest}"
    passed = folder / "checked" / hashlib.sha256(identity.encode()).hexdigest()
    if not passed.exists():
        check_answer(work, folder, zero_for_null=side.name.startswith("polars"))
        passed.parent.mkdir(exist_ok=True)
        passed.touch()


def measure(side: Side, work: Work, reference: Work | None, folder: Path, n_runs: int) -> Result:
    """`reference` is the same case on the files that DuckDB reads for the check, or None for no check."""
    stages = side.stages(work)
    answer = folder / ANSWER
    try:
        megabytes = peak_megabytes(stages, folder)
        with answer.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if reference:
            check_once(side, reference, folder, digest)
        return Result(median_seconds(stages, folder, n_runs) if n_runs else None, megabytes, digest)
    finally:
        answer.unlink(missing_ok=True)
