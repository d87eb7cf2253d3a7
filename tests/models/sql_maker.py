"""Makes queries that mean the same to tv-sql and to SQLite, and whose rows do not depend on any ties."""

TABLES = ("t", "u", "v")
AGGREGATES = ("count", "sum", "avg", "min", "max")
COLUMNS = {"k": range(4), "x": range(-5, 10), "s": ("a", "ab", "b", "Ba", "é", "a b")}


class QueryMaker:
    def __init__(self, rng):
        self.rng = rng
        self.n_aliases = 0

    def pick(self, *choices):
        """A choice that is a function is called, so that only the chosen one is made."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def maybe(self, make):
        return self.pick("", make)

    def some(self, make, most=2):
        return [make() for _ in range(self.rng.randint(1, most))]

    def column(self, tables, names=("k", "x", "id")):
        return f"{self.pick(*tables)}.{self.pick(*names)}"

    def number(self, tables, depth=2):
        def part():
            return self.number(tables, depth - 1)

        if depth <= 0 or self.rng.random() < 0.4:
            return self.column(tables)
        return self.pick(
            lambda: f"({part()} {self.pick('+', '-', '*', '%')} {self.pick(part, '2', '3')})",
            lambda: f"{self.pick('coalesce', 'nullif')}({part()}, {self.pick(part, '1')})",
            lambda: f"abs({part()})",
            lambda: f"length({self.text(tables, depth - 1)})",
            lambda: f"case when {self.test(tables, depth - 1)} then {part()} {self.pick('', 'else 0')} end",
            lambda: f"({part()} + (select {self.pick('min', 'max', 'count')}(c1) from ({self.block(1, 0)})))",
        )

    def text(self, tables, depth=1):
        column = self.column(tables, "s")
        if depth <= 0:
            return column
        return self.pick(column, f"({column} || 'b')", f"substr({column}, 1, 1)", f"coalesce({column}, 'z')")

    def test(self, tables, depth=2):
        def value():
            return self.number(tables, depth - 1)

        def part():
            return self.test(tables, depth - 1)

        negation = self.pick("", "not ")
        simple = (
            lambda: f"{value()} {self.pick('=', '<>', '<', '<=', '>', '>=')} {self.pick(value, '1', '3')}",
            lambda: f"{value()} is {negation}null",
            lambda: f"{value()} {negation}between {self.pick(value, '0')} and 5",
            lambda: f"{value()} {negation}in (1, {self.pick('2', '3', 'null')})",
            lambda: f"{self.text(tables)} {negation}like '{self.pick('a%', '%b', '_', '%a%')}'",
        )
        nested = (
            lambda: f"({part()} {self.pick('and', 'or', 'or')} {part()})",
            lambda: f"(not {part()})",
            lambda: f"{value()} {negation}in ({self.block(1, 0)})",
        )
        return self.pick(*simple, *(nested if depth > 0 else ()))

    def table(self, depth):
        self.n_aliases += 1
        alias, name = f"a{self.n_aliases}", self.pick(*TABLES)
        if depth > 0 and self.rng.random() < 0.2:
            rest = self.pick(lambda: f"where {self.test([name], 1)}", "order by id desc limit 6")
            name = f"(select id, k, {self.number([name], 1)} as x, s from {name} {rest})"
        return alias, f"{name} {alias}"

    def tables(self, depth):
        """Gives the aliases, the text of FROM, and conditions for WHERE."""
        alias, text = self.table(depth)
        aliases, conditions = [alias], []
        with_commas = self.rng.random() < 0.3
        for _ in range(self.pick(0, 1, 1, 2, 3) if depth > 0 else 0):
            alias, table = self.table(depth)
            key = f"{self.number(aliases, self.pick(0, 0, 1))} = {self.column([alias])}"
            aliases.append(alias)
            if with_commas:
                text += f", {table}"
                conditions.append(key)
                continue
            test = self.test(aliases, 1)
            on = self.pick(key, key, f"{key} and {test}", test)
            text += f" {self.pick('inner', 'inner', 'left', 'right', 'full')} join {table} on {on}"
        return aliases, text, conditions

    def aggregate(self, tables):
        value = self.number(tables, 1)
        return self.pick("count(*)", f"count(distinct {value})", *(f"{name}({value})" for name in AGGREGATES))

    def window(self, tables):
        partition = self.maybe(lambda: f"partition by {self.number(tables, 1)}")
        order = ", ".join(self.some(lambda: self.column(tables, "kxs") + self.direction()))
        whole_order = ", ".join([order, *(f"{table}.id nulls last" for table in tables)])
        total = f"{self.pick(*AGGREGATES)}({self.number(tables, 1)})"
        value = self.column(tables)
        rank = self.pick("rank()", "dense_rank()", "percent_rank()", "cume_dist()")
        by_place = self.pick("row_number()", "ntile(3)", f"lag({value})", f"lead({value}, 2, 0)")
        function, clause = self.pick(
            (total, ""),
            (self.pick(total, rank), f"order by {order}"),
            (by_place, f"order by {whole_order}"),
            (
                self.pick(total, f"first_value({value})", f"last_value({value})"),
                f"order by {whole_order} rows {self.pick('unbounded', '0', '2')} preceding",
            ),
        )
        return f"{function} over ({partition} {clause})"

    def direction(self):
        return self.pick("", " desc") + self.pick(" nulls first", " nulls last")

    def block(self, n_columns, depth):
        tables, text, conditions = self.tables(depth)
        conditions += [self.test(tables, depth + 1) for _ in range(self.pick(0, 0, 1, 1, 2))]
        if conditions:
            text += f" where {' and '.join(conditions)}"
        makers = [lambda: self.number(tables, depth + 1)]
        style = self.pick("plain", "grouped", "windowed" if depth > 0 else "plain")
        if style == "windowed":
            makers += [lambda: self.window(tables)] * 2
        if style == "grouped":
            keys = [self.column(tables, "kx") for _ in range(self.pick(0, 1, 1, 2))]
            makers = [*keys, lambda: self.aggregate(tables)]
            if keys:
                text += f" group by {', '.join(keys)}"
                text += self.maybe(lambda: f" having {self.aggregate(tables)} > 1")
        items = ", ".join(f"{self.pick(*makers)} as c{i + 1}" for i in range(n_columns))
        return f"select {self.pick('', '', '', 'distinct ')}{items} from {text}"

    def query(self):
        n_columns = self.rng.randint(1, 3)
        text = self.block(n_columns, 1)
        if self.rng.random() < 0.2:
            text += f" {self.pick('union', 'union all', 'except', 'intersect')} {self.block(n_columns, 1)}"
        if self.rng.random() < 0.15:
            text = f"with w as ({text}) select p.* from w p where c1 >= (select min(c1) from w)"
        if self.rng.random() < 0.5:
            text += " order by " + ", ".join(f"{i + 1}{self.direction()}" for i in range(n_columns))
            text += self.maybe(lambda: f" limit {self.rng.randint(0, 9)} offset {self.rng.randint(0, 2)}")
        return text
