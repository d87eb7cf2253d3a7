"""Where the programs under test and their peers are."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """A command failed, or an answer is wrong."""


def run(command: list[str], folder: Path | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise Failure(f"{command[0]} is not installed") from error
    if done.returncode:
        raise Failure(done.stderr.strip() or f"{command[0]} exited with status {done.returncode}")
    return done.stdout


@dataclass(frozen=True)
class Programs:
    build: Path
    peers: Path | None
    r_home: Path | None

    def _find(self, given: Path | None, program: str, *packages: str) -> str:
        """In the given environment, or else in one of its own that is installed on first use."""
        home = given or self.build / "peers" / packages[0]
        if not given and not (home / "bin" / program).exists():
            run(["micromamba", "create", "-qy", "-p", str(home), "-c", "conda-forge", *packages])
        return str(home / "bin" / program)

    @property
    def duckdb(self) -> str:
        return self._find(self.peers, "duckdb", "duckdb-cli")

    @property
    def python(self) -> str:
        return self._find(self.peers, "python", "polars")

    @property
    def excel_python(self) -> str:
        return self._find(self.peers, "python", "fastexcel", "polars", "xlsxwriter")

    @property
    def chdb(self) -> str:
        """The Node module of ClickHouse's own embedded build of clickhouse-local."""
        home = (self.peers or self.build / "peers") / "chdb"
        if not (home / "node_modules" / "chdb").exists():
            run(["npm", "install", "--ignore-scripts", "--prefix", str(home), "chdb"])
        return str(home / "node_modules" / "chdb")

    @property
    def rscript(self) -> str:
        return self._find(self.r_home, "Rscript", "r-nycflights13")

    def query(self, sql: str, folder: Path) -> str:
        """Runs statements in DuckDB, and gives the rows with | between fields."""
        return run(
            [self.duckdb, "-init", os.devnull, "-bail", "-list", "-noheader", "-c", sql], folder
        ).strip()
