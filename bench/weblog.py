"""A wide log of page views, shaped like ClickBench's `hits`, and questions of its kinds."""

from cases import Case
from tables import Column, Table, pick, serial, uniform

WORDS = (
    "news,sport,weather,cinema,music,travel,recipes,cars,garden,school,health,fashion,market,photo,video,"
    "forum,catalog,hotel,tickets,bank,phone,games,books,maps,jobs,house,kids,tools,radio,prices,review,google"
)
PROSE = (
    "best,cheap,new,online,free,watch,buy,how,near,today,official,guide,full,season,price,latest,city,shop,"
    "погода,купить,новости,фильм,смотреть,цена,München,café,año,東京,download,schedule,results,Google"
)
PHONES = "iPad,iPhone,Galaxy,Lumia,Pixel,Xperia,Desire,Nexus"
FIRST_SECOND = "TIMESTAMP '2013-07-01 00:00:00'"
N_SECONDS = 31 * 86400
N_SUMS = 90


def zipf(name: str, count: int) -> Column:
    return Column(name, "zipf", count)


def draw(key: str, salt: int | str, count: int) -> str:
    """SQL for a number below `count` that depends only on the key and the salt."""
    return f"(hash({key} || '/{salt}') % {count})::BIGINT"


def words(key: str, vocabulary: str, separator: str, n_words: int) -> str:
    """The last word of a vocabulary is as rare as a search for it is meant to be."""
    n_common = vocabulary.count(",")
    chosen = [pick(f"1 + {draw(key, i, n_common)}", vocabulary) for i in range(n_words)]
    chosen[1] = f"if({draw(key, 'rare', 500)} = 0, '{vocabulary.split(',')[-1]}', {chosen[1]})"
    return f"concat_ws('{separator}', {', '.join(chosen)})"


def address(key: str) -> str:
    host = f"'https://www.' || {words(f'({key} % 5000)', WORDS, '-', 2)} || '.example/'"
    query = f"'?id=' || {key} || '&ref=' || hex({draw(key, 'ref', 1 << 40)})"
    return f"{host} || {words(key, WORDS, '/', 4)} || if({key} % 9 = 0, '/страница', '') || {query}"


def fillers() -> list[str]:
    """The columns that make a log wide: flags that are mostly 0, small codes, hashes and sparse text."""

    def bits(i: int) -> str:
        return f"(hash(noise + {i}) >> 8)"

    flags = [f"({bits(i)} % {4 << i % 8} = 0)::SMALLINT AS flag{i}" for i in range(36)]
    codes = [f"(hash(visitor + {i}) % {3 + i * i})::SMALLINT AS code{i}" for i in range(22)]
    timings = [f"if({bits(i)} % 5 = 0, {bits(i + 1)} % 3000, 0)::INT AS timing{i}" for i in range(10)]
    hashes = [f"(hash({key}) >> 1)::BIGINT AS {key}_hash" for key in ("page", "source")]
    tags = [
        f"if({bits(i)} % {10 + 20 * i} = 0, 'tag{i}-' || {bits(i + 1)} % {10 << i}, '') AS tag{i}"
        for i in range(12)
    ]
    return [*flags, *codes, *timings, *hashes, *tags]


def tables(n_rows: int) -> dict[str, Table]:
    draws = [
        serial("second", N_SECONDS, 0),
        uniform("noise", 1 << 60),
        uniform("luck", 1000, 0),
        uniform("anyone", n_rows),
        zipf("regular", n_rows),
        zipf("popular", 20 * n_rows),
        zipf("source", 20 * n_rows),
        zipf("search", 4 * n_rows),
        zipf("site", 5000),
        zipf("region", 3000),
        zipf("engine", 40),
        zipf("screen", 60),
    ]
    columns = f"""(hash(noise) >> 1)::BIGINT AS view_id,
        {FIRST_SECOND} + to_seconds(least(second + noise % 600, {N_SECONDS - 1})) AS viewed,
        viewed::DATE AS day, site::INT AS site_id, (hash(visitor) >> 1)::BIGINT AS user_id,
        ({draw("visitor", "ip", 1 << 32)} - {1 << 31})::INT AS client_ip, region::INT AS region_id,
        {address("page")} AS url, {words("(page // 2)", PROSE, " ", 9)} || ' - ' || page // 2 AS title,
        if(luck % 5 = 0, NULL, {address("source")}) AS referer,
        if(luck < 130, {words("search", PROSE, " ", 3)} || ' ' || search, NULL) AS phrase,
        if(luck < 130, engine, 0)::SMALLINT AS engine_id, if(luck % 100 = 7, engine, 0)::SMALLINT AS ad_id,
        if(visitor % 16 = 0, {pick(f"1 + {draw('visitor', 'phone', 8)}", PHONES)}, NULL) AS phone,
        (2000 - 24 * screen)::SMALLINT AS width, (noise % 15 = 0)::SMALLINT AS is_refresh"""
    keys = """if(noise % 2 = 0, regular, anyone) AS visitor,
        if(noise % 3 = 0, noise % 100000000, popular) AS page"""
    return {
        "hits": Table(
            n_rows, draws, f"SELECT {columns}, {', '.join(fillers())} FROM (SELECT *, {keys} FROM drawn)"
        )
    }


Spellings = tuple[str, str, str]  # for a verb, SQL and Polars

COUNT = ("n()", "count(*)", "pl.len()")
USERS = ("n_distinct(user_id)", "count(DISTINCT user_id)", "c.user_id.n_unique()")
MEAN_WIDTH = ("mean(width)", "avg(width)", "c.width.mean()")
REFRESHES = ("sum(is_refresh)", "sum(is_refresh)", "c.is_refresh.sum()")
FIRST_URL = ("min(url)", "min(url)", "c.url.min()")
EVERY_ROW = ("", "", "")
SEARCHED = ("!is_null(phrase)", "phrase IS NOT NULL", "c.phrase.is_not_null()")
GOOGLE = ('str_detect(url, "google")', "url LIKE '%google%'", "c.url.str.contains('google', literal=True)")


def both(first: Spellings, second: Spellings) -> Spellings:
    return f"{first[0]} && {second[0]}", f"{first[1]} AND {second[1]}", f"{first[2]}, {second[2]}"


def rows_where(test: Spellings) -> Spellings:
    if test == EVERY_ROW:
        return "", "FROM {hits}", "hits"
    return f"tv-filter '{test[0]}' | ", f"FROM {{hits}} WHERE {test[1]}", f"hits.filter({test[2]})"


def named(results: list[Spellings]) -> Spellings:
    return (
        " ".join(f"'r{i}={result[0]}'" for i, result in enumerate(results)),
        ", ".join(f"{result[1]} AS r{i}" for i, result in enumerate(results)),
        ", ".join(f"r{i}={result[2]}" for i, result in enumerate(results)),
    )


def summary(name: str, results: list[Spellings], test: Spellings = EVERY_ROW) -> Case:
    rows, terms = rows_where(test), named(results)
    return Case(
        name, f"{rows[0]}tv-group {terms[0]}", f"SELECT {terms[1]} {rows[1]}", f"{rows[2]}.select({terms[2]})"
    )


def top_groups(
    name: str, keys: list[str | Spellings], results: list[Spellings], test: Spellings = EVERY_ROW
) -> Case:
    """The ten groups with the largest first result. The keys break ties, so that there is one answer."""
    rows, terms = rows_where(test), named(results)
    spelled = [(key, key, f"c.{key}") if isinstance(key, str) else key for key in keys]
    names = [f"k{i}" if isinstance(key, tuple) else key for i, key in enumerate(keys)]
    pairs = list(zip(names, spelled))
    by = " ".join(f"--by '{n}={key[0]}'" if n != key[0] else f"--by {n}" for n, key in pairs)
    return Case(
        name,
        f"{rows[0]}tv-group {by} {terms[0]} | tv-sort --top 10 r0:desc {' '.join(names)}",
        f"""SELECT {", ".join(f"{key[1]} AS {n}" for n, key in pairs)}, {terms[1]} {rows[1]}
            GROUP BY {", ".join(names)} ORDER BY r0 DESC, {", ".join(names)} LIMIT 10""",
        f"""{rows[2]}.group_by({", ".join(f"{n}={key[2]}" for n, key in pairs)}).agg({terms[2]})
            .sort('r0', *{names}, descending={[True] + [False] * len(names)}, nulls_last=True).head(10)""",
        (len(keys),),
    )


def first_rows(name: str, columns: str, keys: str, test: Spellings) -> Case:
    rows = rows_where(test)
    is_whole = columns == "*"
    return Case(
        name,
        f"{rows[0]}tv-sort --top 10 {keys.replace(',', ' ')}{'' if is_whole else f' | tv-select {columns}'}",
        f"SELECT {columns} {rows[1]} ORDER BY {keys} LIMIT 10",
        f"{rows[2]}.sort({keys.split(',')}).head(10).select({columns.split(',')})",
        (0,),
    )


HOST = "^https?://(?:www[.])?([^/]+)/.*$"
CASES = [
    summary("ads", [COUNT, MEAN_WIDTH], ("ad_id != 0", "ad_id <> 0", "c.ad_id != 0")),
    summary("users", [USERS]),
    summary("phrases", [("n_distinct(phrase)", "count(DISTINCT phrase)", "c.phrase.n_unique()")], SEARCHED),
    summary(
        "sums",
        [(f"sum(width + {i})", f"sum(width + {i})", f"(c.width + {i}).sum()") for i in range(N_SUMS)],
    ),
    summary("substring", [COUNT], GOOGLE),
    summary(
        "pattern",
        [COUNT],
        (
            'str_detect(url, "/(hotel|tickets)/.*id=[0-9]*77&")',
            "regexp_matches(url, '/(hotel|tickets)/.*id=[0-9]*77&')",
            "c.url.str.contains('/(hotel|tickets)/.*id=[0-9]*77&')",
        ),
    ),
    top_groups("region-users", ["region_id"], [USERS, COUNT, MEAN_WIDTH]),
    top_groups(
        "phone-users", ["phone"], [USERS], ("!is_null(phone)", "phone IS NOT NULL", "c.phone.is_not_null()")
    ),
    top_groups("top-phrases", ["phrase"], [COUNT], SEARCHED),
    top_groups("phrase-users", ["phrase"], [USERS], SEARCHED),
    top_groups("top-users", ["user_id"], [COUNT]),
    top_groups(
        "user-minutes",
        ["user_id", ("minute(viewed)", "extract(minute FROM viewed)", "c.viewed.dt.minute()"), "phrase"],
        [COUNT],
    ),
    top_groups("views", ["view_id", "client_ip"], [COUNT, REFRESHES, MEAN_WIDTH]),
    top_groups("top-urls", ["url"], [COUNT]),
    top_groups("found-urls", ["phrase"], [COUNT, FIRST_URL], both(GOOGLE, SEARCHED)),
    top_groups(
        "found-titles",
        ["phrase"],
        [COUNT, FIRST_URL, USERS],
        both(
            (
                'str_detect(title, "погода") && !str_detect(url, "news")',
                "title LIKE '%погода%' AND url NOT LIKE '%news%'",
                "c.title.str.contains('погода', literal=True), ~c.url.str.contains('news', literal=True)",
            ),
            SEARCHED,
        ),
    ),
    top_groups(
        "url-lengths",
        ["site_id"],
        [("sum(str_length(url))", "sum(length(url))", "c.url.str.len_chars().sum()"), COUNT],
    ),
    top_groups(
        "hosts",
        [
            (
                f'str_replace(referer, "{HOST}", "\\1")',
                f"regexp_replace(referer, '{HOST}', '\\1')",
                f"c.referer.str.replace('{HOST}', '$1')",
            )
        ],
        [COUNT],
        ("!is_null(referer)", "referer IS NOT NULL", "c.referer.is_not_null()"),
    ),
    top_groups(
        "site-titles",
        ["title"],
        [COUNT],
        (
            'site_id == 3 && day >= date("2013-07-10") && day <= date("2013-07-20") && is_refresh == 0',
            "site_id = 3 AND day BETWEEN DATE '2013-07-10' AND DATE '2013-07-20' AND is_refresh = 0",
            "c.site_id == 3, c.day.is_between(pl.date(2013, 7, 10), pl.date(2013, 7, 20)), c.is_refresh == 0",
        ),
    ),
    first_rows("first-phrases", "phrase", "viewed,phrase", SEARCHED),
    first_rows("found-rows", "*", "viewed,view_id", GOOGLE),
    first_rows("least-rows", "*", "view_id", EVERY_ROW),
]
