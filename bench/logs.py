"""An access log in the combined format of Apache and nginx, summed by a key, beside mawk and Miller."""

import shlex

from cases import Case
from sides import ANSWER, Side, Work
from tables import Column, Table, pick, serial, uniform

AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0,curl/8.5.0,"
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0 Safari/537.36,"
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
)
PATTERN = (
    r'^(?<ip>\S+) \S+ (?<user>\S+) \[(?<at>[^]]+)\] "(?<method>\S+) (?<path>\S+) [^"]*" (?<status>\d+) '
    r'(?<bytes>\d+) "(?<referer>[^"]*)" "(?<agent>[^"]*)"$'
)
AWK_FIELDS = {"ip": 1, "path": 7, "status": 9}
CASES = [
    Case(k, f"tv-group --by {k} 'b=sum(bytes)'", f"SELECT {k}, sum(bytes) FROM {{access}} GROUP BY 1", "")
    for k in AWK_FIELDS
]


def tables(n_rows: int) -> dict[str, Table]:
    drawn = [
        serial("second", 86400, 0),
        Column("client", "zipf", 60000),
        Column("page", "zipf", 5000),
        uniform("luck", 8),
        uniform("bytes", 200000),
    ]
    query = f"""SELECT '10.1.' || client // 250 || '.' || client % 250 AS ip,
        TIMESTAMP '2024-03-01' + to_seconds(second) AS seen,
        '/shop/' || {pick("1 + page % 3", "books,garden,tools")} || '/item-' || page || '.html' AS path,
        {pick("luck", "200,200,200,200,304,404,301,500")} AS status, bytes,
        if(luck % 2 = 0, '-', 'https://www.example.com/search?q=' || page) AS referer,
        {pick("1 + client % 4", AGENTS)} AS agent FROM drawn"""
    line = """printf('%s - - [%s +0000] "GET %s HTTP/1.1" %d %d "%s" "%s"', ip,
        strftime(seen, '%d/%b/%Y:%H:%M:%S'), path, status, bytes, referer, agent)"""
    return {"access": Table(n_rows // 5, drawn, query, line=line)}


def by_pattern(work: Work) -> list[str]:
    return [f"{work.case.pipeline} -i access.log --pattern {shlex.quote(PATTERN)} -o {ANSWER}"]


def by_mawk(work: Work) -> list[str]:
    """It only splits at spaces, and checks nothing."""
    program = (
        f"{{ s[${AWK_FIELDS[work.case.name]}] += $10 }} "
        'END { print "k,b"; for (k in s) printf "%s,%.0f\\n", k, s[k] }'
    )
    return [f"mawk {shlex.quote(program)} access.log > {ANSWER}"]


def by_miller(work: Work) -> list[str]:
    verb = f"stats1 -a sum -f 10 -g {AWK_FIELDS[work.case.name]}"
    return [f"mlr --inidx --ifs space --ocsv {verb} access.log > {ANSWER}"]


PATTERNED = Side("pattern", by_pattern, extension="log")
PEERS = (
    Side("mawk", by_mawk, is_peer=True, extension="log"),
    Side("miller", by_miller, is_peer=True, extension="log"),
)
