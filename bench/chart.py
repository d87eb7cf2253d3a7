"""The race as an SVG bar chart of seconds."""

from html import escape

from report import Row, least_seconds
from sides import CLICKHOUSE, DUCKDB, PEERS, PLANNED

SERIES = [
    ("TidyView", "#0072b2", (PLANNED,)),
    ("DuckDB", "#e69f00", (DUCKDB,)),
    ("Polars", "#999999", PEERS[1:]),
    ("ClickHouse", "#009e73", (CLICKHOUSE,)),
]
WIDTH, HEIGHT = 900, 340
LEFT, TOP, BOTTOM = 40, 56, 300


def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def race_chart(rows: dict[str, Row], n_rows: int) -> str:
    times = {name: [least_seconds(row, sides) or 0 for _, _, sides in SERIES] for name, row in rows.items()}
    longest = max(max(each) for each in times.values())
    step = next(m * 10.0**e for e in range(-3, 6) for m in (1, 2, 5) if m * 10.0**e * 6 >= longest)
    n_steps = int(longest / step) + 1
    pixels_per_second = (BOTTOM - TOP) / (n_steps * step)
    title = f"Seconds from CSV file to CSV file, {n_rows:,} rows (shorter is better)"

    parts = [box(0, 0, WIDTH, HEIGHT, "#ffffff"), label(LEFT, 28, title, "start")]
    for i, (name, colour, _) in enumerate(SERIES):
        x = WIDTH - 100 * (len(SERIES) - i)
        parts += [box(x, 17, 12, 12, colour), label(x + 18, 28, name, "start")]
    for i in range(n_steps + 1):
        y = BOTTOM - i * step * pixels_per_second
        parts += [
            box(LEFT, y, WIDTH - LEFT - 10, 1, "#e4e4e4"),
            label(LEFT - 6, y + 4, f"{i * step:g}", "end"),
        ]
    slot = (WIDTH - LEFT - 10) / len(times)
    bar = slot / (len(SERIES) + 1)
    for i, (name, each) in enumerate(times.items()):
        parts.append(label(LEFT + (i + 0.5) * slot, BOTTOM + 20, name))
        for j, (time, (_, colour, _)) in enumerate(zip(each, SERIES)):
            height = time * pixels_per_second
            parts.append(box(LEFT + i * slot + (j + 0.5) * bar, BOTTOM - height, bar, height, colour))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif"'
    )
    return "\n".join(
        [f'{opening} font-size="13" fill="#222222">', f"<title>{title}</title>", *parts, "</svg>\n"]
    )
