"""Prints seeded random tables as other programs would, and checks that they are read back."""

import json
import os
import random
import subprocess
import sys
import unicodedata

WORDS = ["up", "web-1", "a=b", "x,y", "é", "東京", '"q', "k\\v", "/dev/sda1", "Exited(0)"]


def word(rng):
    return rng.choice(WORDS) + rng.choice("abcdefg")


def phrase(rng):
    return " ".join(word(rng) for _ in range(rng.randint(1, 3)))


def cells(text):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in text)


def ps_style(rng, n_rows):
    """Values outgrow their widths and push the others aside."""
    rows = [
        {"USER": word(rng), "PID": rng.randrange(10 ** rng.randint(1, 7)), "RSS": rng.randrange(10**7),
         "TTY": word(rng), "COMMAND": phrase(rng)}
        for _ in range(n_rows)
    ]
    form = "{:<8} {:>5} {:>5} {:<8} {}"
    return ["--sep", "space"], [form.format(*rows[0]), *(form.format(*row.values()) for row in rows)], rows


def docker_style(rng, n_rows):
    names = ["CONTAINER ID", "STATUS", "PORTS", "NAMES"]
    rows = [
        dict(zip(names, ["c%011x" % rng.getrandbits(44), "Up " + phrase(rng), rng.choice([None, phrase(rng)]),
                         word(rng)]))
        for _ in range(n_rows)
    ]
    table = [names, *([value or "" for value in row.values()] for row in rows)]
    measure = rng.choice([cells, len, lambda text: len(text.encode())])
    widths = [3 + max(measure(row[i]) for row in table) for i in range(len(names))]
    lines = ["".join(v + " " * (w - measure(v)) for v, w in zip(row, widths)).rstrip() for row in table]
    return ["--sep", "space"], lines, rows


def logfmt(rng, n_rows):
    makers = {
        "msg": lambda: phrase(rng) + rng.choice(["", "\n", "\t😀"]),
        "n": lambda: rng.randrange(-99, 10**9),
        "http.path": lambda: "/" + word(rng),
        "note": lambda: rng.choice(["", word(rng)]),
    }
    records = [{k: makers[k]() for k in rng.sample(list(makers), rng.randint(1, 4))} for _ in range(n_rows)]

    def spell(key, value):
        return value if key in ("n", "http.path") else json.dumps(value, ensure_ascii=rng.random() < 0.5)

    lines = [rng.choice([" ", "\t", "  "]).join(f"{k}={spell(k, v)}" for k, v in r.items()) for r in records]
    keys = dict.fromkeys(key for record in records for key in record)
    return ["--from", "logfmt"], lines, [keys | record for record in records]


def pattern(rng, n_rows):
    numbers = [rng.choice([None, rng.randrange(999)]) for _ in range(n_rows)]
    rows = [{"z": word(rng), "a": phrase(rng), "m": number} for number in numbers]
    lines = [f"{r['z']} - [{r['a']}]" + ("" if r["m"] is None else f" {r['m']}") for r in rows]
    return ["--pattern", r"^(?<z>\S+) (-) \[(?<a>[^]]*)\](?: (?<m>\d+))?$"], lines, rows


def widths(rng, n_rows):
    rows = [{"a": word(rng), "n": rng.randrange(10**5), "rest": phrase(rng)} for _ in range(n_rows)]
    return ["--widths", "a=10,n=5,rest=*"], ["{a:<10}{n:>5}{rest}".format(**row) for row in rows], rows


def check(seed, style):
    rng = random.Random(seed)
    options, lines, rows = style(rng, rng.choice([1, 2, 5, 40, 900]))
    end = rng.choice(["\n", "\r\n"])
    text = "".join(line + end * rng.choice([1] * 9 + [2]) for line in lines).encode()
    with open("input", "wb") as file:
        file.write(text.rstrip() if rng.random() < 0.3 else text)
    env = os.environ | {"TV_BATCH_ROWS": rng.choice(["1", "7", "8192"])}
    command = ["tv-read", *options, "--to", "ndjson", "-o", "output", rng.choice(["input", "-"])]
    subprocess.run(command, input=text, env=env, check=True)
    with open("output") as file:
        got = [list(json.loads(line).items()) for line in file]
    if got != [list(row.items()) for row in rows]:
        sys.exit(f"seed {seed}, {style.__name__}:\n" + "\n".join(lines[:6]) + f"\n{got[:5]}")


for seed in range(int(sys.argv[1])):
    for style in ps_style, docker_style, logfmt, pattern, widths:
        check(seed, style)
