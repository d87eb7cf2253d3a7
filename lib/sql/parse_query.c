/* Queries and their clauses. */
#include "sql/parser.h"

#include <strings.h>

static tv_status parse_query(struct tv_sql_parser *p, const struct tv_sql_query **out);
static tv_status parse_joins(struct tv_sql_parser *p, const struct tv_sql_from **out);

tv_status tv_sql_parse_subquery(struct tv_sql_parser *p, const struct tv_sql_query **out)
{
    TV_TRY(tv_sql_expect(p, "("));
    TV_TRY(parse_query(p, out));
    return tv_sql_expect(p, ")");
}

static tv_status parse_alias(struct tv_sql_parser *p, const char **alias)
{
    return tv_sql_takes(p, "AS") || tv_sql_sees_alias(p) ? tv_sql_take_name(p, alias) : TV_OK;
}

static tv_status parse_column_names(struct tv_sql_parser *p, struct tv_sql_names *names)
{
    if (!tv_sql_takes(p, "(")) return TV_OK;
    do {
        const char *name = NULL;
        TV_TRY(tv_sql_take_name(p, &name));
        TV_NEED(TV_PUSH(p->arena, *names, name), p->err);
    } while (tv_sql_takes(p, ","));
    return tv_sql_expect(p, ")");
}

static tv_status parse_table_name(struct tv_sql_parser *p, struct tv_sql_from *table)
{
    static const char advice[] = "put a file's name in single quotes, as in FROM 'sales.csv'";
    if (tv_sql_sees(p, "LATERAL") || !tv_sql_sees_name(p)) return tv_sql_fail_expected(p, "a table");
    if (tv_token_is(p->next + 1, "(")) return tv_sql_fail_unsupported(p, "a table function", advice);
    if (tv_token_is(p->next + 1, ".") || tv_token_is(p->next + 1, "/"))
        return tv_sql_fail_unsupported(p, "a table name of several parts", advice);
    TV_TRY(tv_sql_take_name(p, &table->name));
    for (size_t i = 0; i < p->with.count; i++)
        if (strcasecmp(p->with.at[i]->alias, table->name) == 0) table->with = p->with.at[i];
    return TV_OK;
}

static tv_status parse_table(struct tv_sql_parser *p, const struct tv_sql_from **out)
{
    if (tv_sql_sees(p, "(") && !tv_sql_sees_query(p)) {
        p->next++;
        TV_TRY(tv_sql_descend(p));
        TV_TRY(parse_joins(p, out));
        p->depth--;
        return tv_sql_expect(p, ")");
    }
    if (++p->n_tables > TV_MAX_JOINED_TABLES)
        return tv_fail(p->err, TV_ERR_CAPACITY, "one FROM has more than %d tables", TV_MAX_JOINED_TABLES);
    struct tv_sql_from *const table = TV_NEW(p->arena, struct tv_sql_from);
    TV_NEED(*out = table, p->err);
    table->at = p->next->start;
    if (tv_sql_sees(p, "(")) {
        table->kind = TV_SQL_DERIVED;
        TV_TRY(tv_sql_parse_subquery(p, &table->query));
    } else if (p->next->kind == TV_TOKEN_TEXT) {
        table->kind = TV_SQL_FILE;
        TV_NEED(table->name = tv_token_content(p->arena, p->next++), p->err);
    } else {
        TV_TRY(parse_table_name(p, table));
    }
    if (table->name && !table->with) TV_NEED(TV_PUSH(p->arena, p->statement->mentions, table), p->err);
    TV_TRY(parse_alias(p, &table->alias));
    return table->alias ? parse_column_names(p, &table->columns) : TV_OK;
}

static tv_status parse_condition(struct tv_sql_parser *p, struct tv_sql_from *join)
{
    if (tv_sql_takes(p, "ON")) return tv_sql_parse_expr(p, &join->on);
    if (!tv_sql_takes(p, "USING (")) return tv_sql_fail_expected(p, "ON or USING (...)");
    do {
        struct tv_sql_expr column = {.kind = TV_SQL_COLUMN, .at = p->next->start};
        const struct tv_sql_expr *kept = NULL;
        TV_TRY(tv_sql_take_name(p, &column.name));
        TV_TRY(tv_sql_keep(p, column, &kept));
        TV_NEED(TV_PUSH(p->arena, join->shared, kept), p->err);
    } while (tv_sql_takes(p, ","));
    return tv_sql_expect(p, ")");
}

/* Makes *from the left side of a new join. */
static tv_status begin_join(struct tv_sql_parser *p, const struct tv_sql_from **from,
                            struct tv_sql_from **join)
{
    TV_NEED(*join = TV_NEW(p->arena, struct tv_sql_from), p->err);
    **join = (struct tv_sql_from){.kind = TV_SQL_JOINED, .at = p->next->start, .sides = {*from}};
    *from = *join;
    return TV_OK;
}

static tv_status parse_joins(struct tv_sql_parser *p, const struct tv_sql_from **out)
{
    static const struct {
        const char *words;
        enum tv_join_kind kind;
    } kinds[] = {
        {"CROSS JOIN", TV_JOIN_INNER},       {"JOIN", TV_JOIN_INNER},
        {"INNER JOIN", TV_JOIN_INNER},       {"LEFT JOIN", TV_JOIN_LEFT},
        {"LEFT OUTER JOIN", TV_JOIN_LEFT},   {"RIGHT JOIN", TV_JOIN_RIGHT},
        {"RIGHT OUTER JOIN", TV_JOIN_RIGHT}, {"FULL JOIN", TV_JOIN_FULL},
        {"FULL OUTER JOIN", TV_JOIN_FULL},
    };
    TV_TRY(parse_table(p, out));
    for (;;) {
        const bool is_cross = tv_sql_sees(p, "CROSS");
        size_t i = 0;
        while (i < TV_COUNT(kinds) && !tv_sql_takes(p, kinds[i].words))
            i++;
        if (i == TV_COUNT(kinds)) {
            const bool has_side =
                tv_sql_takes(p, "LEFT") || tv_sql_takes(p, "RIGHT") || tv_sql_takes(p, "CROSS");
            return has_side ? tv_sql_fail_expected(p, "JOIN") : TV_OK;
        }
        struct tv_sql_from *join = NULL;
        TV_TRY(begin_join(p, out, &join));
        join->join = kinds[i].kind;
        TV_TRY(parse_table(p, &join->sides[1]));
        if (!is_cross) TV_TRY(parse_condition(p, join));
    }
}

static tv_status parse_from(struct tv_sql_parser *p, struct tv_sql_select *select)
{
    const size_t n_tables_outside = p->n_tables;
    p->n_tables = 0;
    TV_TRY(parse_joins(p, &select->from));
    while (tv_sql_takes(p, ",")) {
        struct tv_sql_from *join = NULL;
        TV_TRY(begin_join(p, &select->from, &join));
        TV_TRY(parse_joins(p, &join->sides[1]));
        select->has_commas = true;
    }
    p->n_tables = n_tables_outside;
    return TV_OK;
}

static tv_status parse_item(struct tv_sql_parser *p, struct tv_sql_select *select)
{
    struct tv_sql_item item = {0};
    const char *const start = p->next->start;
    TV_TRY(tv_sql_parse_expr(p, &item.expr));
    item.text = tv_arena_text(p->arena, start, (size_t)(p->next[-1].start - start) + p->next[-1].n_bytes);
    if (item.expr->kind != TV_SQL_STAR) TV_TRY(parse_alias(p, &item.alias));
    TV_NEED(item.text && TV_PUSH(p->arena, select->items, item), p->err);
    return TV_OK;
}

static tv_status parse_select(struct tv_sql_parser *p, const struct tv_sql_select **out)
{
    struct tv_sql_select *const select = TV_NEW(p->arena, struct tv_sql_select);
    TV_NEED(*out = select, p->err);
    TV_TRY(tv_sql_resolve_windows(p));
    TV_TRY(tv_sql_expect(p, "SELECT"));
    if (tv_sql_sees(p, "DISTINCT ON"))
        return tv_sql_fail_unsupported(p, "DISTINCT ON", "use tv-distinct COLS");
    if (tv_sql_sees(p, "TOP") && p->next[1].kind == TV_TOKEN_NUMBER)
        return tv_sql_fail_unsupported(p, "TOP", "write LIMIT n at the end");
    select->distinct = !tv_sql_takes(p, "ALL") && tv_sql_takes(p, "DISTINCT");
    do
        TV_TRY(parse_item(p, select));
    while (tv_sql_takes(p, ","));
    if (tv_sql_takes(p, "FROM")) TV_TRY(parse_from(p, select));
    if (tv_sql_takes(p, "WHERE")) TV_TRY(tv_sql_parse_expr(p, &select->where));
    if (tv_sql_takes(p, "GROUP BY")) {
        if (tv_sql_sees(p, "GROUPING SETS"))
            return tv_sql_fail_unsupported(p, "GROUPING SETS", "write a SELECT for each set, with UNION ALL");
        select->group_all = tv_sql_takes(p, "ALL");
        if (!select->group_all) TV_TRY(tv_sql_parse_exprs(p, &select->group));
    }
    if (tv_sql_takes(p, "HAVING")) TV_TRY(tv_sql_parse_expr(p, &select->having));
    return tv_sql_takes(p, "WINDOW") ? tv_sql_parse_windows(p) : TV_OK;
}

static tv_status new_query(struct tv_sql_parser *p, struct tv_sql_query **out)
{
    TV_NEED(*out = TV_NEW(p->arena, struct tv_sql_query), p->err);
    (*out)->limit = TV_ALL_ROWS;
    return TV_OK;
}

static tv_status parse_part(struct tv_sql_parser *p, enum tv_sql_set_operator combination,
                            struct tv_sql_part *part)
{
    *part = (struct tv_sql_part){.combination = combination, .at = p->next->start};
    return tv_sql_sees(p, "(") ? tv_sql_parse_subquery(p, &part->query) : parse_select(p, &part->select);
}

/* INTERSECT binds more tightly than UNION and EXCEPT, so a run of it becomes a query of its own. */
static tv_status parse_intersection(struct tv_sql_parser *p, enum tv_sql_set_operator combination,
                                    struct tv_sql_part *out)
{
    TV_TRY(parse_part(p, combination, out));
    if (!tv_sql_sees(p, "INTERSECT")) return TV_OK;
    struct tv_sql_query *run = NULL;
    TV_TRY(new_query(p, &run));
    TV_NEED(TV_PUSH(p->arena, run->parts, *out), p->err);
    *out = (struct tv_sql_part){.combination = combination, .at = out->at, .query = run};
    while (tv_sql_takes(p, "INTERSECT DISTINCT") || tv_sql_takes(p, "INTERSECT")) {
        if (tv_sql_sees(p, "ALL")) return tv_sql_fail_unsupported(p, "INTERSECT ALL", NULL);
        struct tv_sql_part part;
        TV_TRY(parse_part(p, TV_SQL_INTERSECT, &part));
        TV_NEED(TV_PUSH(p->arena, run->parts, part), p->err);
    }
    return TV_OK;
}

static tv_status parse_parts(struct tv_sql_parser *p, struct tv_sql_query *query)
{
    for (enum tv_sql_set_operator combination = TV_SQL_UNION_ALL;;) {
        struct tv_sql_part part;
        TV_TRY(parse_intersection(p, combination, &part));
        TV_NEED(TV_PUSH(p->arena, query->parts, part), p->err);
        if (tv_sql_sees(p, "EXCEPT ALL")) return tv_sql_fail_unsupported(p, "EXCEPT ALL", NULL);
        if (tv_sql_takes(p, "UNION ALL"))
            combination = TV_SQL_UNION_ALL;
        else if (tv_sql_takes(p, "UNION DISTINCT") || tv_sql_takes(p, "UNION"))
            combination = TV_SQL_UNION;
        else if (tv_sql_takes(p, "EXCEPT DISTINCT") || tv_sql_takes(p, "EXCEPT"))
            combination = TV_SQL_EXCEPT;
        else
            return TV_OK;
    }
}

static tv_status parse_with(struct tv_sql_parser *p, struct tv_sql_query *query)
{
    if (tv_sql_sees(p, "RECURSIVE")) return tv_sql_fail_unsupported(p, "WITH RECURSIVE", NULL);
    do {
        struct tv_sql_from *const table = TV_NEW(p->arena, struct tv_sql_from);
        TV_NEED(table, p->err);
        *table = (struct tv_sql_from){.kind = TV_SQL_DERIVED, .at = p->next->start};
        TV_TRY(tv_sql_take_name(p, &table->alias));
        TV_TRY(parse_column_names(p, &table->columns));
        TV_TRY(tv_sql_expect(p, "AS"));
        if (tv_sql_sees(p, "MATERIALIZED")) return tv_sql_fail_unsupported(p, "MATERIALIZED", "leave it out");
        TV_TRY(tv_sql_parse_subquery(p, &table->query));
        TV_NEED(TV_PUSH(p->arena, query->with, table) && TV_PUSH(p->arena, p->with, table), p->err);
    } while (tv_sql_takes(p, ","));
    return TV_OK;
}

static tv_status parse_query(struct tv_sql_parser *p, const struct tv_sql_query **out)
{
    struct tv_sql_query *query = NULL;
    const struct tv_sql_windows windows_outside = p->windows;
    p->windows = (struct tv_sql_windows){0};
    TV_TRY(tv_sql_descend(p));
    TV_TRY(new_query(p, &query));
    if (tv_sql_takes(p, "WITH")) TV_TRY(parse_with(p, query));
    TV_TRY(parse_parts(p, query));
    if (tv_sql_takes(p, "ORDER BY")) TV_TRY(tv_sql_parse_keys(p, &query->order));
    const bool offset_first = tv_sql_takes(p, "OFFSET");
    if (offset_first) TV_TRY(tv_sql_take_count(p, &query->offset));
    if (tv_sql_takes(p, "LIMIT") && !tv_sql_takes(p, "ALL")) TV_TRY(tv_sql_take_count(p, &query->limit));
    if (!offset_first && tv_sql_takes(p, "OFFSET")) TV_TRY(tv_sql_take_count(p, &query->offset));
    TV_TRY(tv_sql_resolve_windows(p));
    p->windows = windows_outside;
    p->depth--;
    p->with.count -= query->with.count;
    *out = query;
    return TV_OK;
}

tv_status tv_sql_parse(struct tv_arena *arena, const char *text, const struct tv_arguments *arguments,
                       struct tv_sql_statement *out, struct tv_error *err)
{
    struct tv_sql_parser p = {
        .arena = arena, .text = text, .arguments = arguments, .err = err, .statement = out};
    *out = (struct tv_sql_statement){.text = text};
    TV_TRY(tv_sql_tokenise(&p));
    TV_TRY(parse_query(&p, &out->query));
    const bool ended = tv_sql_takes(&p, ";");
    if (p.next->kind == TV_TOKEN_END) return TV_OK;
    if (ended) return tv_sql_fail_unsupported(&p, "a second statement", "run tv-sql once for each");
    return tv_sql_fail_expected(&p, "the next clause or the end");
}
