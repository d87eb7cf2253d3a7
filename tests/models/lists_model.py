"""Random nested records against plain Python. Usage: lists_model.py CHECK SEED ROUNDS"""
import json
import os
import random
import subprocess
import sys

WORDS = ["", "a", "b", "null", "é東😀", 'say "hi"\\', "two\nlines", "[1, 2]", "} ]", "x" * 70]
NAMES = ["a", "b", "c", "a long name of a member", "é", "p.q", 'q"']
LEAVES = {
    "int": lambda: random.choice([random.randrange(4), random.randrange(-2**63, 2**63)]),
    "small": lambda: random.randrange(-3, 12),
    "dec": lambda: random.randrange(-999, 999) / 8,
    "float": lambda: random.uniform(-1, 1) * 10.0**random.randrange(-30, 30),
    "str": lambda: random.choice(WORDS),
    "bool": lambda: random.random() < 0.5,
    "date": lambda: f"20{random.randrange(10, 30)}-0{random.randrange(1, 10)}-1{random.randrange(10)}",
}


def random_shape(depth):
    """A leaf's name, a list of one shape, or a dict of them."""
    kind = random.choice(["leaf", "list", "struct"]) if depth else "leaf"
    if kind == "struct":
        return {name: random_shape(depth - 1) for name in random.sample(NAMES, random.randint(1, 3))}
    return [random_shape(depth - 1)] if kind == "list" else random.choice(list(LEAVES))


def random_value(shape, null_share):
    if random.random() < null_share:
        return None
    if isinstance(shape, dict):
        return {name: random_value(member, null_share) for name, member in shape.items()}
    if isinstance(shape, list):
        return [random_value(shape[0], null_share) for _ in range(random.choice([0, 1, 2, 3, 9]))]
    return LEAVES[shape]()


def scramble(value):
    """The same value with its keys in any order, and some null members left out."""
    if isinstance(value, dict):
        return {name: scramble(member) for name, member in random.sample(list(value.items()), len(value))
                if member is not None or random.random() < 0.5} or dict(value)
    return list(map(scramble, value)) if isinstance(value, list) else value


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(member) for name, member in value.items() if member is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def save(rows, path="t.ndjson"):
    style = random.choice([{"separators": (",", ":"), "ensure_ascii": False}, {}, {"indent": 1}])
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, **style) + "\n" for row in rows)


def run(script):
    settings = {"TV_BATCH_ROWS": random.choice(["2", "17", "4096"]), "TV_THREADS": random.choice("13")}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], stdout=subprocess.PIPE, check=True,
                          env=os.environ | settings)
    return [json.loads(line) for line in done.stdout.splitlines()]


def same(given, expected, what):
    for a, b in zip(given, expected, strict=True):
        assert a == b, f"{what}: {a!r}, not {b!r}"


def check_trips():
    shape, null_share = [random_shape(3)], random.choice([0, 0.2])
    rows = [{"id": i, "o": {"k": i, "in": {"l": random_value(shape, null_share)}}, "o.flat": -i,
             "l": random_value(shape, null_share)} for i in range(random.choice([3, 80]))]
    save(rows)
    same(run("tv-read t.ndjson | tv-write --to ndjson"), rows, "the stream")
    trip = """tv-read t.ndjson -o t.parquet; tv-sort id:desc -i t.parquet -o t.arrow
        tv-sort id -i t.arrow -o t.tv; tv-write -i t.tv --to ndjson"""
    same(run(trip), rows, "Parquet and Arrow")
    save([row | {"l": scramble(row["l"])} for row in rows[:2]], "a.ndjson")
    save([row | {"l": scramble(row["l"])} for row in rows[2:]], "b.ndjson")
    for stack in ("tv-read a.ndjson b.ndjson", "tv-read a.ndjson | tv-bind b.ndjson"):
        given = run(f"{stack} | tv-select l -o t.parquet; tv-write -i t.parquet --to ndjson")
        same([without_nulls(row["l"]) for row in given], [without_nulls(row["l"]) for row in rows], stack)


def order(value):
    if value is None:
        return (1,)
    return 0, list(map(order, value)) if isinstance(value, list) else value


def extreme(pick, items):
    return pick((item for item in items if item is not None), default=None)


def check_functions():
    leaf = random.choice(["small", "dec", "str"])
    rows = [{"id": i, "l": random_value([leaf], 0.15), "v": LEAVES[leaf](), "i": random.randrange(-4, 5),
             "ll": random_value([[leaf]], 0.15)} for i in range(60)]
    save(rows)
    source = random.choice(["t.ndjson", "t.parquet"])
    run("tv-read t.ndjson -o t.parquet")
    models = {
        "list_length(l)": lambda x, v, i: len(x),
        "list_get(l, i)": lambda x, v, i: x[i - (i > 0)] if 0 < abs(i) <= len(x) else None,
        "list_contains(l, v)": lambda x, v, i: v in x,
        "list_position(l, v)": lambda x, v, i: x.index(v) + 1 if v in x else None,
        "list_min(l)": lambda x, v, i: extreme(min, x),
        "list_max(l)": lambda x, v, i: extreme(max, x),
        "list_slice(l, 2, -2)": lambda x, v, i: x[1:-1],
        "list_slice(l, i)": lambda x, v, i: x[i - (i > 0):],
        "list_reverse(l)": lambda x, v, i: x[::-1],
        "list_sort(l)": lambda x, v, i: sorted(x, key=order),
        "list_distinct(l)": lambda x, v, i: list(dict.fromkeys(x)),
    }
    if leaf == "str":
        models['list_join(l, "/")'] = lambda x, v, i: "/".join(item for item in x if item is not None)
    else:
        models["list_sum(l)"] = lambda x, v, i: extreme(lambda items, default: sum(items), x) if any(
            item is not None for item in x) else None
    terms = " ".join(f"'r{n}={text}'" for n, text in enumerate(models))
    given = run(f"tv-mutate -i {source} {terms} 'c=list_concat(l, list_of(v, null))' 'f=list_flatten(ll)' "
                "--to ndjson")
    for n, (text, model) in enumerate(models.items()):
        same([row[f"r{n}"] for row in given],
             [None if row["l"] is None else model(row["l"], row["v"], row["i"]) for row in rows], text)
    same([row["c"] for row in given], [(row["l"] or []) + [row["v"], None] for row in rows], "list_concat")
    same([row["f"] for row in given],
         [row["ll"] and [item for part in row["ll"] for item in part or []] for row in rows], "list_flatten")

    same(run(f"tv-sort ll -i {source} --to ndjson"), sorted(rows, key=lambda row: order(row["ll"])), "sort")
    steps = "tv-filter 'id % 20 > 6' | tv-unnest --keep-empty ll | tv-unnest ll | tv-select id,ll --to ndjson"
    items = [{"id": row["id"], "ll": item} for row in rows if row["id"] % 20 > 6
             for part in row["ll"] or [] for item in part or []]
    same(run(f"tv-read {source} | {steps}"), items, "piped")
    same(run(f'tv-plan --run "tv-read {source} | {steps}"'), items, "planned")
    groups = {}
    for row in rows:
        groups.setdefault(row["i"], []).extend([] if row["l"] is None else [row["l"]])
    same(run(f"tv-group --by i 'all=list(l)' -i {source} --to ndjson"),
         [{"i": key, "all": lists or None} for key, lists in groups.items()], "list")


if __name__ == "__main__":
    for seed in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        print("seed", seed, flush=True)
        random.seed(seed)
        globals()[f"check_{sys.argv[1]}"]()
