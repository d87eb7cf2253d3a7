"""How long a live row takes through four stages, and how much memory they hold as the rows go by."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from programs import Failure, run
from report import markdown

STAGES = ["tv-read --live", "tv-filter 'ms >= 0'", "tv-mutate 'twice=2 * ms'", "tv-write --to ndjson"]
GROUPED = [*STAGES[:2], "tv-group --sorted --by 'ten=id // 10' 'ms=sum(ms)'", STAGES[-1]]
PAUSE_SECONDS = 0.01
SOURCE = """mawk 'BEGIN { for (i = 0; i < %d; i++) printf "{\\"id\\":%%d,\\"ms\\":%%d}\\n", i, i %% 997 }'"""


def latencies(n_rows: int) -> list[float]:
    """Milliseconds for each row. That of the first includes starting the tools."""
    times = []
    start = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen(["sh", "-c", " | ".join(STAGES)], stdin=pipe, stdout=pipe, bufsize=0) as process:
        assert process.stdin and process.stdout
        for i in range(n_rows):
            process.stdin.write(b'{"id":%d,"ms":5}\n' % i)
            line = process.stdout.read(4096)
            times.append(1000 * (time.perf_counter() - start))
            if line != b'{"id":%d,"ms":5,"twice":10}\n' % i:
                raise Failure(f"live row {i} came out as {line!r}")
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
    return times


def megabytes(stages: list[str], n_rows: int, n_results: int) -> float:
    """The sum of the stages' peak resident sizes."""
    with tempfile.TemporaryDirectory() as folder:
        measured = [f"command time -f %M -a -o peaks {stage}" for stage in stages]
        count = run(["bash", "-c", " | ".join([SOURCE % n_rows, *measured, "wc -l"])], Path(folder))
        if int(count) != n_results:
            raise Failure(f"{n_rows} live rows gave {count.strip()}, not {n_results}")
        return sum(map(int, (Path(folder) / "peaks").read_text().split())) / 1024


def table(n_rows: int, is_timed: bool) -> str:
    first, *later = latencies(200 if is_timed else 3)
    rows = [
        ["The first row, with start-up", f"{first:.1f} ms"],
        [f"The median of {len(later)} later rows, {PAUSE_SECONDS} s apart", f"{median(later):.2f} ms"],
        ["The slowest of them", f"{max(later):.2f} ms"],
    ]
    for title, stages, group_rows in ("", STAGES, 1), (", with `tv-group --sorted`", GROUPED, 10):
        for count in n_rows // 10, n_rows:
            peak = megabytes(stages, count, -(-count // group_rows))
            rows.append([f"Memory over {count:,} rows{title}", f"{peak:.0f} MB"])
    return markdown(["Through four stages", "Measured"], rows)
