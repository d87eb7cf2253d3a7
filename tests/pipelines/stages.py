"""Random pipelines over those tables. Each verb is a method that changes the schema and gives its words."""
import shlex

from tables import LEFT, RIGHT

NUMBERS = ("int", "dec", "float")
SOURCES = ["t.csv"] * 6 + [
    "t.parquet", "t.tv", "t.tv", "t.arrow", "t.ndjson", "t0.csv t1.csv t2.csv", "t0.csv t1.csv.gz t2.csv",
    "t.tv t.parquet", "t.csv --rows 7", "t.csv --type s=factor", "t.csv --where 'x != 2'",
    "t.csv --infer 9000", "t.csv --null a"]
OUTPUTS = ["tv-write"] * 4 + ["tv-write --to ndjson", "tv-write --to parquet", "tv-read --to arrow",
                              "tv-write --max-rows 4", "cat | tv-write"]

TOOLS = {"check": "assert", "upsert": "join", "uncount": "longer"}


class Side(str):
    """A <(...), which is not quoted."""


def quoted(name):
    return name if name.isalnum() else f"`{name}`"


class Pipeline:
    def __init__(self, rng, schema, n_rows):
        self.rng, self.schema, self.n_rows = rng, dict(schema), n_rows
        self.n_names = 0

    def chance(self, share):
        return self.rng.random() < share

    def some(self, most):
        return self.rng.sample(list(self.schema), self.rng.randint(1, min(most, len(self.schema))))

    def cols(self, most):
        return ",".join(map(quoted, self.some(most)))

    def by(self, share):
        return ["--by", self.cols(2)] if self.chance(share) else []

    def fresh(self):
        self.n_names += 1
        return f"v{self.n_names}"

    def column(self, *kinds):
        """A column of one of these kinds, or else a constant."""
        names = [name for name, kind in self.schema.items() if kind in kinds]
        constants = {"str": "'a'", "date": "date('2024-02-02')", "bool": "true", "list": "list_of(1, 2)"}
        return quoted(self.rng.choice(names)) if names else constants.get(kinds[0], "3")

    def value(self, across_rows):
        """An expression and its kind."""
        x, y, i = self.column(*NUMBERS), self.column(*NUMBERS), self.column("int")
        s, d = self.column("str"), self.column("date")
        if self.chance(across_rows):
            return self.rng.choice([
                (f"{x} - mean({x})", "float"), (f"cumsum({i})", "int"), ("row_number()", "int"),
                (f"lag({s})", "str"), (f"min_rank(desc({x}))", "int"), ("n()", "int"),
                (f"roll_mean({x}, 3)", "float"), (f"fill_down({d})", "date"), (f"factor({s})", "factor"),
                (f"fct_infreq({s})", "factor"), (f"over_range(sum({x}), -2, 1, {d})", "float"),
                (f"over_rows(max({s}), -1, 1, desc({y}))", "str"), (f"unique({i})", "int"),
                (f"cume_dist({x})", "float"), (f"consecutive_id({s})", "int"), (f"cumall({x} > 0)", "bool")])
        name = self.rng.choice(list(self.schema))
        return self.rng.choice([
            (f"{x} + {y}", "float"), (f"{x} / {y}", "float"), (f"{i} % 3", "int"), (f"-{x}", "float"),
            (f"coalesce({x}, 0)", "float"), (f"str_to_upper({s})", "str"), (f"month({d})", "int"),
            (f"try_int({s})", "int"), (f"if_else({x} > 1, {s}, 'no')", "str"), (f"{x} < {y}", "bool"),
            (quoted(name), self.schema[name]), ("1", "int"), (f"cut({x}, 0, 2, 5)", "factor"),
            (f"list_of({x}, {y})", "list"), (f"list_length({self.column('list')})", "int"),
            (f"list_distinct({self.column('list')})", "list"), (f"list_sum({self.column('list')})", "float"),
            (f"row_mean({x}, {y})", "float"), (f"natural({s})", "str"), (f"recode({s}, 'a', 'z')", "str")])

    def condition(self, across_rows, depth=0):
        if depth < 2 and self.chance(0.3):
            parts = [self.condition(across_rows, depth + 1) for _ in range(2)]
            return self.rng.choice(["{} && {}", "{} && {}", "({} || {})", "!({} && {})"]).format(*parts)
        x, s = self.column(*NUMBERS), self.column("str")
        name = quoted(self.rng.choice(list(self.schema)))
        if self.chance(across_rows):
            return self.rng.choice([f"{x} >= median({x})", "row_number() % 2 == 1", "n() > 2"])
        if self.chance(0.03):
            return f"int({s}) > 5"
        compare = self.rng.choice(["<", "<=", ">", ">=", "!=", "!="])
        return self.rng.choice([
            f"{x} {compare} {self.rng.randint(0, 4)}", f"{x} {compare} {self.column(*NUMBERS)}",
            f"{s} {compare} 'ba'", f"!is_null({name})", f"is_null({name}) || {x} > 0", f"{x} + 1 > 2",
            f"{x} not in (1, 2)", f"{self.column('date')} {compare} '2024-02-02'", self.column("bool"),
            f"!str_detect({s}, '^a')", f"between({x}, 0, 5)", f"{x} != @limit",
            f"list_contains({self.column('list')}, 2)"])

    def aggregate(self):
        x, y, s = self.column(*NUMBERS), self.column(*NUMBERS), self.column("str")
        name = self.rng.choice(list(self.schema))
        of_any = self.rng.choice(["first", "last", "min", "max"])
        return self.rng.choice([
            ("n()", "int"), (f"sum({x})", "float"), (f"mean({x})", "float"), (f"median({x})", "float"),
            (f"sd({x})", "float"), (f"cor({x}, {y})", "float"), (f"n_distinct({quoted(name)})", "int"),
            (f"{of_any}({quoted(name)})", self.schema[name]), (f"{of_any}({x})", "float"),
            (f"str_flatten({s}, '/')", "str"), (f"max({x}) - min({y})", "float"), (f"count({s})", "int"),
            (f"any({x} > 2)", "bool"), (f"sum({x} > mean({x}))", "int"), (f"quantile({x}, 0.3)", "float"),
            (f"weighted_mean({x}, {y})", "float"), (f"arg_max({s}, {x})", "str"), (f"mode({x})", "float"),
            (f"list({x})", "list"), (f"n_distinct({x}, {s})", "int"), (f"last({s}, row_order({x}))", "str"),
            (f"skewness({x})", "float")])

    def filter(self):
        if self.chance(0.08):
            return ["--complete", self.cols(2)]
        across_rows = self.rng.choice([0, 0, 0, 0.5])
        conditions = [self.condition(across_rows) for _ in range(self.rng.choice([1, 1, 2]))]
        argument = ["--arg", f"limit={self.rng.randint(1, 2)}"] * any("@" in text for text in conditions)
        return self.by(across_rows) + argument + conditions

    def select(self):
        if len(self.schema) > 2 and self.chance(0.3):
            name = self.some(1)[0]
            del self.schema[name]
            return self.rng.choice([["--drop", quoted(name)], [f"!{quoted(name)}"]])
        if self.chance(0.08):
            return ["!is(bool),*"]
        names = list(self.schema) if self.chance(0.1) else self.some(6)
        self.schema = {name: self.schema[name] for name in names}
        return [",".join(map(quoted, names))]

    def rename(self):
        if self.chance(0.2):
            self.schema = {f"{name}z": kind for name, kind in self.schema.items()}
            return ["--with", "str_c(name, 'z')"]
        old = self.some(2)
        new = old[::-1] if len(old) == 2 and self.chance(0.5) else [self.fresh() for _ in old]
        renamed = dict(zip(old, new))
        self.schema = {renamed.get(name, name): kind for name, kind in self.schema.items()}
        return [f"{quoted(to)}={quoted(name)}" for name, to in renamed.items()]

    def relocate(self):
        name = self.some(1)[0]
        self.schema = {name: self.schema[name], **self.schema}
        return [quoted(name)]

    def use_new_name(self, values):
        name = next(iter(values))
        if name not in self.schema and self.chance(0.3):
            values[self.fresh()] = (f"coalesce({quoted(name)}, null)", values[name][1])

    def mutate(self):
        numbers = [name for name, kind in self.schema.items() if kind in NUMBERS]
        if numbers and self.chance(0.08):
            return ["--across", ",".join(map(quoted, numbers[:2])), "{col}=abs({col})"]
        across_rows = self.rng.choice([0, 0, 0.6])
        words = self.by(across_rows)
        values = {self.fresh() if self.chance(0.7) else name: self.value(across_rows)
                  for name in self.some(2)}
        self.use_new_name(values)
        self.schema.update({name: kind for name, (_, kind) in values.items()})
        return words + [f"{quoted(name)}={text}" for name, (text, _) in values.items()]

    def group(self):
        keys = {name: (quoted(name), self.schema[name]) for name in self.some(2) if self.chance(0.85)}
        if self.chance(0.15):
            name, (text, kind) = self.fresh(), self.value(0.1)
            keys[name] = (f"{name}={text}", kind)
        results = {self.fresh(): self.aggregate() for _ in range(self.rng.randint(1, 3))}
        self.use_new_name(results)
        self.schema = {name: kind for name, (_, kind) in {**keys, **results}.items()}
        words = ["--by", ",".join(text for text, _ in keys.values())] if keys else []
        if keys and self.chance(0.15):
            words.append("--totals")
            self.schema.update(dict.fromkeys(keys, "label"))
        return words + [f"{name}={text}" for name, (text, _) in results.items()]

    def sort(self):
        keys = [f"coalesce({self.value(0.2)[0]})" if self.chance(0.15) else quoted(name)
                for name in self.some(2)]
        top = ["--top", str(self.rng.choice([1, 3, 10])), *self.by(0.3)] if self.chance(0.4) else []
        top += ["--ties"] * (bool(top) and self.chance(0.3))
        return top + [key + self.rng.choice(["", ":desc"]) for key in keys]

    def head(self):
        return ["-n", str(self.rng.choice([0, 1, 2, 3, 7, 7, 40, 40])), *self.by(0.3)]

    tail = head

    def slice(self):
        return [self.rng.choice(["2:9", "3:", ":5", "4:4"])]

    def sample(self):
        size = self.rng.choice([["-n", "5"], ["--fraction", "0.5"]])
        return size + ["--seed", str(self.rng.randrange(9)), *self.by(0.3)]

    def distinct(self):
        return [self.cols(2)] * self.chance(0.8) + self.rng.choice([[], [], ["--keep=last"], ["--keep=none"]])

    def other_table(self):
        if self.chance(0.7):
            return self.rng.choice(["u.csv", "u.csv", "u.tv"]), dict(RIGHT)
        side = Pipeline(self.rng, RIGHT, 25)
        side.n_names = self.n_names = self.n_names + 10
        text = side.stages("tv-read u.csv", ["filter", "mutate", "sort", "group", "select", "head"], 2)
        self.n_names = side.n_names
        return Side(f"<({text})"), side.schema

    def join(self):
        if self.n_rows > 20000:
            return None
        file, right = self.other_table()
        pairs = [(a, b) for a, kind in self.schema.items() for b in right
                 if kind == right[b] or {kind, right[b]} <= set(NUMBERS)]
        pairs += [(a, b) for a, b in pairs if a == b] * 5
        chosen = [self.rng.choice(pairs) for _ in range(self.rng.choice([1, 1, 2]))] if pairs else []
        keys = dict(reversed(chosen))
        texts = [quoted(a) if a == b else f"{quoted(a)}={quoted(b)}" for a, b in dict.fromkeys(chosen)]
        kind = self.rng.choice(["inner", "inner", "left", "left", "right", "full", "semi", "anti", "asof"])
        if not keys or self.chance(0.03):
            words, keys = ["--cross"], {}
        else:
            words = ["--asof", texts.pop()] if kind == "asof" else [f"--{kind}"]
            words += ["--by", ",".join(texts)] * bool(texts) + ["--match-nulls"] * self.chance(0.15)
        added = {name: right[name] for name in right if name not in keys.values()}
        clashes = set(added) & set(self.schema)
        lefts = {name + ".x" * (name in clashes and name not in keys): of for name, of in self.schema.items()}
        rights = {name + ".y" * (name in clashes): added[name] for name in added}
        if words[0] == "--asof":
            words += self.rng.choice([[], ["--inner"], ["--strict"], ["--direction=forward"]])
            if self.schema[list(dict.fromkeys(chosen))[-1][0]] in NUMBERS:
                words += ["--within=1.5"] * self.chance(0.3) + ["--direction=nearest"] * (len(words) == 2)
        elif self.chance(0.35) and (condition := self.range(lefts, rights)):
            words = ["--inner" if words[0] == "--cross" else words[0], *words[1:], "--where", condition]
        if words[0] not in ("--semi", "--anti"):
            self.n_rows *= 8
            self.schema = lefts | rights
            if self.chance(0.1):
                words += ["--side-column", self.fresh()]
                self.schema[words[-1]] = "str"
        expect = self.rng.choice([[]] * 25 + [["--expect=m:1"], ["--expect=1:m"]])
        return words + expect * ("--where" not in words) + [file]

    def upsert(self):
        key = self.some(1)[0]
        names = ",".join(map(quoted, dict.fromkeys([key, *self.some(2)])))
        if not all(LEFT.get(name) == self.schema[name] for name in self.schema):
            return None
        side = f"<(tv-read t.csv | tv-tail -n 5 | tv-select {shlex.quote(names)} | tv-distinct 'at(1)')"
        kind = self.rng.choice([["--upsert"], ["--upsert", "--left"], ["--patch"]])
        return [*kind, "--by", quoted(key), Side(side)]

    def complete(self):
        if self.n_rows > 500:
            return None
        self.n_rows *= 20
        dates = [quoted(name) for name, kind in self.schema.items() if kind == "date"]
        if dates and self.chance(0.4):
            return [dates[0], "--step", "1 day"]
        numbers = [quoted(name) for name, kind in self.schema.items() if kind in NUMBERS]
        return [self.cols(2)] + [f"--fill={name}=0" for name in numbers[:1]]

    def unnest(self):
        names = [name for name, kind in self.schema.items() if kind == "list"]
        if not names:
            return None
        self.schema[names[0]] = "float"
        self.n_rows *= 2
        return self.rng.choice([[], ["--keep-empty"]]) + [quoted(names[0])]

    def separate(self):
        name, pieces = self.some(1)[0], [self.fresh(), self.fresh()]
        del self.schema[name]
        self.schema.update(dict.fromkeys(pieces, "str"))
        return [quoted(name), "--into", ",".join(pieces), "--delim", self.rng.choice("-.a"), "--too-few=end",
                "--too-many=merge"]

    def range(self, *sides):
        """A condition on numbers of both sides, if they have any."""
        names = [[quoted(name) for name in side if side[name] in NUMBERS] for side in sides]
        if not all(names):
            return None
        a, b, x, y = (self.rng.choice(side) for side in names for _ in range(2))
        return self.rng.choice([f"between({a}, {x}, {y})", f"{a} < {y} && {x} <= {b}", f"{a} > {x} + 2",
                                f"abs({a} - {x}) <= 1", f"{a} == {x} && {b} != {y}"])

    def bind(self):
        file, other = self.other_table()
        self.schema = {**self.schema, **other, **self.schema}
        return ["--as-text"] * self.chance(0.2) + [file]

    def longer(self):
        names = [name for name, kind in self.schema.items() if kind in NUMBERS][:3]
        if not names:
            return None
        name, value = self.fresh(), self.fresh()
        self.schema = {key: kind for key, kind in self.schema.items() if key not in names}
        self.schema.update({name: "str", value: "float"})
        self.n_rows *= 3
        return [",".join(map(quoted, names)), "--names-to", name, "--values-to", value]

    def uncount(self):
        if self.schema.get("k") != "int" or self.n_rows > 200:
            return None
        self.n_rows *= 20
        return ["k", "--uncount"]

    def wider(self):
        if len(self.schema) < 3 or self.n_rows > 2000:
            return None
        key, names, values = self.rng.sample(list(self.schema), 3)
        self.schema = {key: self.schema[key]}
        return ["--by", quoted(key), "--names-from", quoted(names), "--values-from", quoted(values),
                "--agg", "first", *self.rng.choice([[], ["--names-sort"], ["--values-from", quoted(names)]])]

    def describe(self):
        self.schema = {"type": "str", "nulls": "int", "distinct": "int"}
        return []

    def check(self):
        return [f"!is_null({quoted(self.some(1)[0])}) || {self.rng.choice(['true'] * 4 + ['false'])}"]

    def write(self):
        """Text in the middle is a barrier."""
        return []

    def stages(self, first, verbs, most):
        commands = [first] if first else []
        verb = None
        for _ in range(self.rng.randint(1, most)):
            # Rules act on a filter or a head and the step before it, so those pairs are made common.
            follows = verb not in (None, "filter") and self.chance(0.35)
            verb = self.rng.choice(["filter", "filter", "head"] if follows else verbs)
            if "list" in self.schema.values() and self.chance(0.3):
                verb = "unnest"
            words = getattr(self, verb)()
            if words is not None:
                texts = [word if isinstance(word, Side) else shlex.quote(word) for word in words]
                commands.append(" ".join(["tv-" + TOOLS.get(verb, verb), *texts]))
        return " | ".join(commands)


VERBS = (["filter", "sort"] * 8 + ["mutate", "join", "select"] * 6 + ["group", "head"] * 4 +
         ["rename", "distinct"] * 2 + ["uncount"] +
         "relocate tail slice sample bind longer wider describe check write upsert complete separate".split())


def make_pipeline(rng, n_rows):
    pipeline = Pipeline(rng, LEFT, n_rows)
    first = f"tv-read {rng.choice(SOURCES)}"
    if pipeline.chance(0.15):
        first = pipeline.stages("", ["filter", "sort", "head", "group", "select"], 1) + " -i t.csv"
    return f"{pipeline.stages(first, VERBS, 6)} | {rng.choice(OUTPUTS)}"
