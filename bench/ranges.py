"""Joins on inequalities. The rows are in random order, and a left row has about one match."""

from cases import Case
from tables import Column, Table, measure, serial, uniform

GAP = 2000  # between the starts of intervals, on average


def tables(n_rows: int) -> dict[str, Table]:
    n_points, n_intervals, n_keys = n_rows // 2, n_rows // 20, n_rows // 400
    extent = n_intervals * GAP
    key = Column("site", "uniform", n_keys, prefix="s")

    def intervals(count: int, longest: int, select: str) -> Table:
        columns = [serial("n", count), key, uniform("start", extent), uniform("length", longest)]
        return Table(count, columns, f"SELECT {select} FROM drawn")

    ends = "start AS lo, start + length AS hi"
    return {
        "points": Table(n_points, [serial("id", n_points), key, uniform("x", extent)]),
        "intervals": intervals(n_intervals, 2 * GAP, f"n, {ends}"),
        "stays": intervals(n_intervals, 2 * GAP * n_keys, f"n, site, {ends}"),
        "reads": intervals(n_points, GAP // 4, "n AS id, start AS x, start + length AS y"),
        "marks": Table(n_intervals, [Column("mark", "shuffled", extent), measure("level")]),
    }


CASES = [
    Case(
        "point",
        "tv-join --where 'between(x, lo, hi)' {intervals}",
        "SELECT * FROM {points} JOIN {intervals} ON x BETWEEN lo AND hi",
        "points.join_where(intervals, c.x >= c.lo, c.x <= c.hi)",
    ),
    Case(
        "point-by-key",
        "tv-join --by site --where 'between(x, lo, hi)' {stays}",
        """SELECT points.*, n, lo, hi FROM {points} JOIN {stays}
           ON points.site = stays.site AND x BETWEEN lo AND hi""",
        "points.join(stays, on='site').filter(c.x >= c.lo, c.x <= c.hi)",
    ),
    Case(
        "overlap",
        "tv-join --where 'x < hi && lo < y' {intervals}",
        "SELECT * FROM {reads} JOIN {intervals} ON x < hi AND lo < y",
        "reads.join_where(intervals, c.x < c.hi, c.y > c.lo)",
    ),
    Case(
        "asof",
        "tv-join --asof x=mark {marks}",
        "SELECT points.*, level FROM {points} ASOF LEFT JOIN {marks} ON x >= mark",
        "points.sort('x').join_asof(marks.sort('mark'), left_on='x', right_on='mark').drop('mark')",
    ),
]
