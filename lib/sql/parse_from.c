/* FROM: tables and joins. */
#include "sql/parser.h"

#include <strings.h>

static tv_status parse_joins(struct tv_sql_parser *p, const struct tv_sql_from **out);

#define QUOTE_THE_FILE "put a file's name in single quotes, as in FROM 'sales.csv'"

static tv_status parse_file(struct tv_sql_parser *p, struct tv_sql_from *table)
{
    if (p->next->kind != TV_TOKEN_TEXT) return tv_sql_fail_expected(p, "a file's name in single quotes");
    table->kind = TV_SQL_FILE;
    TV_NEED(table->name = tv_token_content(p->arena, p->next++), p->err);
    return TV_OK;
}

static tv_status parse_table_function(struct tv_sql_parser *p, struct tv_sql_from *table)
{
    static const char *const readers[] = {"READ_CSV (",     "READ_CSV_AUTO (", "READ_PARQUET (",
                                          "PARQUET_SCAN (", "READ_JSON (",     "READ_JSON_AUTO (",
                                          "READ_NDJSON ("};
    const bool is_range = tv_sql_takes(p, "RANGE (");
    if (is_range || tv_sql_takes(p, "GENERATE_SERIES (")) {
        table->kind = TV_SQL_SERIES;
        table->name = is_range ? "range" : "generate_series";
        TV_TRY(tv_sql_parse_exprs(p, &table->bounds));
        return tv_sql_expect(p, ")");
    }
    if (tv_sql_takes(p, "UNNEST (")) {
        table->kind = TV_SQL_UNNEST;
        table->name = "unnest";
        TV_TRY(tv_sql_parse_exprs(p, &table->bounds));
        return tv_sql_expect(p, ")");
    }
    for (size_t i = 0; i < TV_COUNT(readers); i++) {
        if (!tv_sql_takes(p, readers[i])) continue;
        TV_TRY(parse_file(p, table));
        return tv_sql_parse_read_options(p, &table->options);
    }
    return tv_sql_fail_unsupported(p, "this table function", QUOTE_THE_FILE);
}

static tv_status parse_table_name(struct tv_sql_parser *p, struct tv_sql_from *table)
{
    if (!tv_sql_sees_name(p)) return tv_sql_fail_expected(p, "a table");
    if (tv_token_is(p->next + 1, "(")) return parse_table_function(p, table);
    if (tv_token_is(p->next + 1, ".") || tv_token_is(p->next + 1, "/"))
        return tv_sql_fail_unsupported(p, "a table name of several parts", QUOTE_THE_FILE);
    TV_TRY(tv_sql_take_name(p, &table->name));
    for (size_t i = p->with.count; i-- > 0 && !table->with;) {
        struct tv_sql_from *const with = p->with.at[i];
        if (strcasecmp(with->alias, table->name) != 0) continue;
        with->is_recursive |= !with->query;
        table->with = with;
    }
    return TV_OK;
}

static tv_status parse_nested_joins(struct tv_sql_parser *p, const struct tv_sql_from **out)
{
    TV_TRY(tv_sql_descend(p));
    TV_TRY(parse_joins(p, out));
    p->depth--;
    TV_TRY(tv_sql_expect(p, ")"));
    if (!tv_sql_sees(p, "AS") && !tv_sql_sees_alias(p)) return TV_OK;
    struct tv_sql_from *const named = (struct tv_sql_from *)*out; /* no one else has seen it yet */
    TV_TRY(tv_sql_parse_alias(p, &named->alias));
    return tv_sql_parse_names(p, &named->columns);
}

static tv_status parse_table(struct tv_sql_parser *p, const struct tv_sql_from **out)
{
    tv_sql_takes(p, "LATERAL"); /* every subquery sees the tables to its left */
    if (!tv_sql_sees_query(p) && tv_sql_takes(p, "(")) return parse_nested_joins(p, out);
    if (++p->n_tables > TV_MAX_JOINED_TABLES)
        return tv_fail(p->err, TV_ERR_CAPACITY, "one FROM has more than %d tables", TV_MAX_JOINED_TABLES);
    struct tv_sql_from *const table = TV_NEW(p->arena, struct tv_sql_from);
    TV_NEED(*out = table, p->err);
    table->at = p->next->start;
    if (tv_sql_sees(p, "(")) {
        table->kind = TV_SQL_DERIVED;
        TV_TRY(tv_sql_parse_subquery(p, &table->query));
    } else {
        TV_TRY(p->next->kind == TV_TOKEN_TEXT ? parse_file(p, table) : parse_table_name(p, table));
    }
    if (table->kind == TV_SQL_FILE || (table->kind == TV_SQL_NAMED && !table->with))
        TV_NEED(TV_PUSH(p->arena, p->statement->mentions, table), p->err);
    TV_TRY(tv_sql_parse_alias(p, &table->alias));
    return table->alias ? tv_sql_parse_names(p, &table->columns) : TV_OK;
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

static const struct join_kind {
    const char *word;
    enum tv_join_kind kind;
    bool may_be_outer;
} join_kinds[] = {
    {"INNER", TV_JOIN_INNER, false}, {"LEFT", TV_JOIN_LEFT, true},  {"RIGHT", TV_JOIN_RIGHT, true},
    {"FULL", TV_JOIN_FULL, true},    {"SEMI", TV_JOIN_SEMI, false}, {"ANTI", TV_JOIN_ANTI, false},
};

static bool sees_join(const struct tv_sql_parser *p)
{
    for (size_t i = 0; i < TV_COUNT(join_kinds); i++)
        if (tv_sql_sees(p, join_kinds[i].word)) return true;
    return tv_sql_sees(p, "JOIN") || tv_sql_sees(p, "CROSS") || tv_sql_sees(p, "NATURAL") ||
           tv_sql_sees(p, "ASOF");
}

static enum tv_join_kind parse_join_kind(struct tv_sql_parser *p)
{
    for (const struct join_kind *known = join_kinds; known < join_kinds + TV_COUNT(join_kinds); known++) {
        if (!tv_sql_takes(p, known->word)) continue;
        if (known->may_be_outer) tv_sql_takes(p, "OUTER");
        return known->kind;
    }
    return TV_JOIN_INNER;
}

static tv_status parse_join(struct tv_sql_parser *p, const struct tv_sql_from **from)
{
    struct tv_sql_from *join = NULL;
    TV_TRY(begin_join(p, from, &join));
    if (tv_sql_takes(p, "CROSS")) {
        TV_TRY(tv_sql_expect(p, "JOIN"));
        return parse_table(p, &join->sides[1]);
    }
    join->is_natural = tv_sql_takes(p, "NATURAL");
    join->is_asof = !join->is_natural && tv_sql_takes(p, "ASOF");
    if (join->is_asof && !tv_sql_sees(p, "JOIN") && !tv_sql_sees(p, "INNER") && !tv_sql_sees(p, "LEFT"))
        return tv_sql_fail_unsupported(p, "an ASOF join that is neither INNER nor LEFT", NULL);
    join->join = parse_join_kind(p);
    TV_TRY(tv_sql_expect(p, "JOIN"));
    TV_TRY(parse_table(p, &join->sides[1]));
    if (join->is_natural) return TV_OK;
    /* In `a JOIN b JOIN c ON x ON y`, the first ON is that of b and c. */
    while (sees_join(p))
        TV_TRY(parse_join(p, &join->sides[1]));
    return parse_condition(p, join);
}

static tv_status parse_joins(struct tv_sql_parser *p, const struct tv_sql_from **out)
{
    TV_TRY(parse_table(p, out));
    while (sees_join(p))
        TV_TRY(parse_join(p, out));
    return TV_OK;
}

tv_status tv_sql_parse_from(struct tv_sql_parser *p, struct tv_sql_select *select)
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
