"""Makes queries whose rows do not depend on any ties, in what tv-sql shares with SQLite or with DuckDB."""

from dataclasses import dataclass

TABLES = {"t": 14, "u": 9, "v": 5}
AGGREGATES = ("count", "sum", "min", "max")
COLUMNS = {"k": range(4), "x": range(-5, 10), "s": ("a", "ab", "b", "Ba", "é", "a b")}
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


def make_tables(rng):
    """The rows of each table, with an id before COLUMNS. A fifth of the values are null."""

    def row(number):
        return [number, *(None if rng.random() < 0.2 else rng.choice(values) for values in COLUMNS.values())]

    return {table: [row(number) for number in range(n_rows)] for table, n_rows in TABLES.items()}


@dataclass(frozen=True)
class Scope:
    """The columns that an expression may name: its own query's, and those of the queries around it."""

    numbers: tuple = ()
    texts: tuple = ()
    outer: tuple = ()

    def with_table(self, alias):
        numbers = (f"{alias}.{name}" for name in ("k", "x", "id"))
        return Scope((*self.numbers, *numbers), (*self.texts, f"{alias}.s"), self.outer)

    def inside(self):
        return Scope(outer=self.numbers * 2 + self.outer)

    def own(self):
        return Scope(self.numbers, self.texts)

    def ids(self):
        return ", ".join(f"{name} nulls last" for name in self.numbers if name.endswith(".id"))


class QueryMaker:
    """`depth` is that of expressions, and `nesting` that of the subqueries which are still allowed."""

    def __init__(self, rng, for_duckdb=False):
        self.rng = rng
        self.for_duckdb = for_duckdb
        self.n_aliases = 0

    def pick(self, *choices):
        """A choice that is a function is called, so that only the chosen one is made."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def duck(self, *choices):
        return choices if self.for_duckdb else ()

    def chance(self, share):
        return self.rng.random() < share

    def maybe(self, make):
        return self.pick("", make)

    def some(self, make, most=2):
        return [make() for _ in range(self.rng.randint(1, most))]

    def column(self, scope):
        is_outer = scope.outer and (not scope.numbers or self.chance(0.2))
        return self.pick(*(scope.outer if is_outer else scope.numbers or ("1",)))

    def number(self, scope, depth, nesting):
        def part():
            return self.number(scope, depth - 1, nesting)

        if nesting > 0 and self.chance(0.15):
            return f"({self.scalar(scope.inside(), nesting - 1)})"
        if depth <= 0 or self.chance(0.5):
            return self.column(scope)
        otherwise = self.maybe("else 0")
        return self.pick(
            lambda: f"({part()} {self.pick('+', '-', '*', '%')} {self.pick(part, '2', '3')})",
            lambda: f"{self.pick('coalesce', 'nullif')}({part()}, {self.pick(part, '1')})",
            lambda: f"abs({part()})",
            lambda: f"length({self.text(scope)})",
            lambda: f"case when {self.test(scope, depth - 1, nesting)} then {part()} {otherwise} end",
        )

    def text(self, scope):
        column = self.pick(*(scope.texts or ("'ab'",)))
        return self.pick(column, f"({column} || 'b')", f"substr({column}, 1, 1)", f"coalesce({column}, 'z')")

    def test(self, scope, depth, nesting):
        def value():
            return self.number(scope, depth - 1, nesting)

        def part():
            return self.test(scope, depth - 1, nesting)

        if nesting > 0 and self.chance(0.35):
            return self.membership(scope, nesting - 1)
        negation = self.maybe("not ")
        simple = (
            lambda: f"{value()} {self.pick(*COMPARISONS)} {self.pick(value, value, '1', '3')}",
            lambda: f"{value()} {self.pick(*COMPARISONS)} {value()}",
            lambda: f"{value()} is {negation}null",
            lambda: f"{value()} {negation}between {self.pick(value, '0')} and 5",
            lambda: f"{value()} {negation}in (1, {self.pick('2', '3', 'null')})",
            lambda: f"{self.text(scope)} {negation}like '{self.pick('a%', '%b', '_', '%a%')}'",
        )
        nested = (lambda: f"({part()} {self.pick('and', 'or', 'or')} {part()})", lambda: f"(not {part()})")
        return self.pick(*simple, *(nested if depth > 0 else ()))

    def membership(self, scope, nesting):
        def rows(n_columns):
            return self.compound(scope.inside(), n_columns, nesting)

        value, negation = self.number(scope, 1, 0), self.maybe("not ")
        # DuckDB takes any null in a row for a possible match, whatever the other values are.
        row = f"({value}, {self.column(scope)}) {negation}in" if not self.for_duckdb else None
        test = self.pick(
            lambda: f"{negation}exists ({rows(1)})",
            lambda: f"{value} {negation}in ({rows(1)})",
            lambda: f"{row} ({rows(2)})" if row else f"{value} {self.quantifier()} ({rows(1)})",
        )
        return f"({test})"

    def quantifier(self):
        return f"{self.pick(*COMPARISONS)} {self.pick('any', 'all')}"

    def scalar(self, scope, nesting):
        if self.chance(0.05) and not any(name.startswith("r.") for name in scope.outer):
            return f"{self.recursion(scope)} select {self.pick('count(*)', 'sum(n + d)')} from r"
        if self.chance(0.3):
            limit = self.pick("limit 1", "limit 1 offset 1")
            return f"{self.block(scope, 1, nesting)} order by 1{self.direction()} {limit}"
        if self.chance(0.2):
            own, table = self.table(scope, 0)
            by_id = f"{own.numbers[-1]} = {self.column(scope)}"
            return f"select {self.number(own, 1, nesting)} from {table} where {by_id}"
        own, text = self.rows(scope, nesting)
        having = f" having {self.aggregate(own, 0)} > 1" if self.chance(0.15) else ""
        offset = self.maybe(lambda: f" + {self.column(scope)}")
        return f"select {self.aggregate(own, nesting)}{offset} from {text}{having}"

    def table(self, scope, nesting, is_lateral=False):
        """Gives the scope with one more table, and its text."""
        self.n_aliases += 1
        alias, name = f"a{self.n_aliases}", self.pick(*TABLES)
        if is_lateral or (nesting > 0 and self.chance(0.2)):
            own, table = self.table(scope.inside() if is_lateral else Scope(outer=scope.outer), 0)
            where = self.where(own, [], nesting - 1)
            limit = self.maybe(f" order by id desc limit {self.pick(1, 2, 6)}")
            name = f"(select id, k, {self.number(own, 1, nesting - 1)} as x, s from {table}{where}{limit})"
        return scope.with_table(alias), f"{'lateral ' * is_lateral}{name} {alias}"

    def where(self, scope, conditions, nesting):
        for _ in range(self.pick(0, 1, 1, 1, 2) if scope.outer else 0):
            comparison = self.pick("=", "=", lambda: self.pick(*COMPARISONS))
            conditions.append(f"{self.column(scope.own())} {comparison} {self.pick(*scope.outer)}")
        conditions += [self.test(scope, 2, nesting) for _ in range(self.pick(0, 0, 1, 1, 2))]
        self.rng.shuffle(conditions)
        return f" where {' and '.join(conditions)}" if conditions else ""

    def rows(self, scope, nesting):
        """Gives the scope, and the text from FROM to the end of WHERE."""
        scope, text = self.table(scope, nesting)
        conditions, with_commas = [], self.chance(0.3)
        for _ in range(self.pick(0, 0, 0, 1) if scope.outer else self.pick(0, 0, 1, 1, 2)):
            left, is_lateral = scope, self.for_duckdb and nesting > 0 and self.chance(0.25)
            scope, table = self.table(scope, nesting, is_lateral)
            key = f"{self.number(left.own(), self.pick(0, 0, 1), 0)} = {self.pick(*scope.numbers[-3:])}"
            kind = self.pick("inner", "inner", "left", "right", "full")
            if with_commas:
                text += f", {table}"
                conditions += [] if is_lateral else [key]
            elif is_lateral:
                text += f" {self.pick('inner', 'left')} join {table} on true"
            else:
                # DuckDB has neither subqueries nor outer columns in the condition of an outer join.
                is_free = kind == "inner" or not self.for_duckdb
                test = self.test(scope, 1, min(nesting, 1)) if is_free else self.test(scope.own(), 1, 0)
                text += f" {kind} join {table} on {self.pick(key, key, f'{key} and {test}', test)}"
        return scope, text + self.where(scope, conditions, nesting)

    def aggregate(self, scope, nesting):
        # An aggregate of outer columns alone would belong to their query.
        own = self.column(scope.own())
        value = self.pick(own, lambda: f"{own} + {self.number(scope, 1, nesting)}")
        call = self.pick("count(*)", f"{self.pick(*AGGREGATES)}({self.pick('', '', 'distinct ')}{value})")
        call = self.pick(call, f"{self.pick(*AGGREGATES)}({value})")
        return f"{call} filter (where {self.test(scope.own(), 1, 0)})" if self.chance(0.1) else call

    def frame(self, unit):
        bounds = ["unbounded preceding", "2 preceding", "current row", "1 following", "unbounded following"]
        first = self.rng.randrange(len(bounds) - 1)
        return f"{unit} between {bounds[first]} and {self.pick(*bounds[max(first, 1):])}"

    def window(self, scope):
        own = scope.own()
        partition = self.maybe(lambda: f"partition by {self.number(own, 1, 0)}")
        order = ", ".join(self.some(lambda: self.pick(*own.numbers, *own.texts) + self.direction()))
        total = f"{self.pick('avg' if not scope.outer else 'sum', *AGGREGATES)}({self.number(own, 1, 0)})"
        value = self.column(own)
        shares = () if scope.outer else ("percent_rank()", "cume_dist()")
        rank = self.pick("rank()", "dense_rank()", *shares)
        by_place = self.pick("row_number()", "ntile(3)", f"lag({value})", f"lead({value}, 2, 0)")
        framed = self.pick(total, total, f"first_value({value})", f"last_value({value})")
        function, clause = self.pick(
            (total, ""),
            (self.pick(total, rank), f"order by {order}"),
            (by_place, f"order by {order}, {own.ids()}"),
            (framed, f"order by {order}, {own.ids()} {self.frame('rows')}"),
            (total, f"order by {value}{self.direction()} {self.frame(self.pick('range', 'groups'))}"),
        )
        return f"{function} over ({partition} {clause})"

    def direction(self):
        return self.maybe(" desc") + self.pick(" nulls first", " nulls last")

    def grouped(self, scope, nesting):
        """Gives makers of columns, and the text from GROUP BY on."""
        keys = [self.column(scope.own()) for _ in range(self.pick(0, 1, 1, 2))]
        groups = Scope(tuple(keys), outer=scope.outer)
        makers = [lambda: self.aggregate(scope, nesting)]
        if not keys:
            return makers, ""
        listed = ", ".join(keys)
        # In a correlated subquery, DuckDB leaves out the total of no rows.
        totals = () if scope.outer else (f"rollup ({listed})", f"cube ({listed})")
        sets = self.duck(f"grouping sets (({listed}), {keys[-1]})", *totals)
        makers += [*keys, lambda: self.number(groups, 1, nesting), *self.duck(f"grouping({listed})")]
        tests = (lambda: f"{self.aggregate(scope, 0)} > 1", lambda: self.test(groups, 1, nesting))
        having = self.pick("", "", *tests)
        return makers, f" group by {self.pick(listed, listed, listed, *sets)}{having and ' having '}{having}"

    def block(self, scope, n_columns, nesting):
        scope, text = self.rows(scope, nesting)
        makers, rest = [lambda: self.number(scope, 2, nesting)], ""
        style = self.pick("plain", "plain", "grouped", "windowed")
        if style == "windowed":
            makers += [lambda: self.window(scope)] * 2
            rest = self.pick("", "", *self.duck(lambda: f" qualify {self.window(scope)} <= 2"))
        if style == "grouped":
            makers, rest = self.grouped(scope, nesting)
        items = ", ".join(f"{self.pick(*makers)} as c{i + 1}" for i in range(n_columns))
        return f"select {self.pick('', '', '', 'distinct ')}{items} from {text}{rest}"

    def compound(self, scope, n_columns, nesting):
        text = self.block(scope, n_columns, nesting)
        if self.chance(0.15):
            of_bags = self.duck("except all", "intersect all")
            how = self.pick("union", "union all", "except", "intersect", *of_bags)
            text += f" {how} {self.block(scope, n_columns, nesting)}"
        if self.chance(0.1):
            self.n_aliases += 1
            name = f"w{self.n_aliases}"
            text = f"with {name} as ({text}) select * from {name} where c1 >= (select min(c1) from {name})"
        if self.chance(0.15 if scope.outer else 0.5):
            text += " order by " + ", ".join(f"{i + 1}{self.direction()}" for i in range(n_columns))
            text += self.maybe(lambda: f" limit {self.rng.randint(0, 9)} offset {self.rng.randint(0, 2)}")
        return text

    def recursion(self, scope):
        start, table = self.table(scope, 0)
        joined, edges = self.table(Scope(("r.n", "r.d"), outer=scope.outer), 0)
        conditions = [f"r.n = {self.pick(*joined.numbers[-3:])}", "r.d < 3"]
        where = self.where(joined, conditions, 0 if scope.outer else 1)
        # Under UNION the depth need not grow, since a cycle ends by itself.
        how, depth = self.pick(("union all", "r.d + 1"), ("union", "r.d + 1"), ("union", "r.d"))
        first = f"select {self.column(start)}, 0 from {table}{self.where(start, [], 0)}"
        step = f"select {self.pick(*joined.numbers[-3:])}, {depth} from r, {edges}{where}"
        return f"with recursive r(n, d) as ({first} {how} {step})"

    def query(self):
        if self.chance(0.04):
            return f"{self.recursion(Scope())} select * from r"
        return self.compound(Scope(), self.rng.randint(1, 3), self.pick(1, 1, 2, 2, 3))
