/* Queries and their clauses. */
#include "sql/parser.h"

static tv_status parse_query(struct tv_sql_parser *p, const struct tv_sql_query **out);

tv_status tv_sql_parse_subquery(struct tv_sql_parser *p, const struct tv_sql_query **out)
{
    TV_TRY(tv_sql_expect(p, "("));
    const struct tv_token *const first = p->next;
    TV_TRY(parse_query(p, out));
    struct tv_sql_query *const query = (struct tv_sql_query *)*out; /* no one else has seen it yet */
    query->tokens = first;
    query->n_tokens = (size_t)(p->next - first);
    return tv_sql_expect(p, ")");
}

tv_status tv_sql_parse_alias(struct tv_sql_parser *p, const char **alias)
{
    return tv_sql_takes(p, "AS") || tv_sql_sees_alias(p) ? tv_sql_take_name(p, alias) : TV_OK;
}

tv_status tv_sql_parse_names(struct tv_sql_parser *p, struct tv_sql_names *names)
{
    if (!tv_sql_takes(p, "(")) return TV_OK;
    do {
        const char *name = NULL;
        TV_TRY(tv_sql_take_name(p, &name));
        TV_NEED(TV_PUSH(p->arena, *names, name), p->err);
    } while (tv_sql_takes(p, ","));
    return tv_sql_expect(p, ")");
}

static tv_status parse_exclusion(struct tv_sql_parser *p, struct tv_sql_change *change)
{
    return tv_sql_parse_column(p, &change->column);
}

static tv_status parse_replacement(struct tv_sql_parser *p, struct tv_sql_change *change)
{
    TV_TRY(tv_sql_parse_expr(p, &change->value));
    TV_TRY(tv_sql_expect(p, "AS"));
    return tv_sql_parse_column(p, &change->column);
}

static tv_status parse_renaming(struct tv_sql_parser *p, struct tv_sql_change *change)
{
    TV_TRY(tv_sql_parse_column(p, &change->column));
    TV_TRY(tv_sql_expect(p, "AS"));
    return tv_sql_take_name(p, &change->name);
}

static tv_status parse_changes(struct tv_sql_parser *p, struct tv_sql_item *star)
{
    static const struct {
        const char *word;
        tv_status (*parse)(struct tv_sql_parser *p, struct tv_sql_change *change);
    } kinds[] = {{"EXCLUDE", parse_exclusion}, {"REPLACE", parse_replacement}, {"RENAME", parse_renaming}};
    for (size_t i = 0; i < TV_COUNT(kinds); i++) {
        if (!tv_sql_takes(p, kinds[i].word)) continue;
        const bool is_list = tv_sql_takes(p, "(");
        do {
            struct tv_sql_change change = {0};
            TV_TRY(kinds[i].parse(p, &change));
            if (change.column->kind == TV_SQL_STAR) return tv_sql_fail_expected(p, "a column's name");
            TV_NEED(TV_PUSH(p->arena, star->changes, change), p->err);
        } while (is_list && tv_sql_takes(p, ","));
        if (is_list) TV_TRY(tv_sql_expect(p, ")"));
    }
    return TV_OK;
}

static tv_status parse_item(struct tv_sql_parser *p, struct tv_sql_select *select)
{
    struct tv_sql_item item = {0};
    const char *const start = p->next->start;
    TV_TRY(tv_sql_parse_expr(p, &item.expr));
    item.text = tv_arena_text(p->arena, start, (size_t)(p->next[-1].start - start) + p->next[-1].n_bytes);
    TV_TRY(item.expr->kind == TV_SQL_STAR ? parse_changes(p, &item) : tv_sql_parse_alias(p, &item.alias));
    TV_NEED(item.text && TV_PUSH(p->arena, select->items, item), p->err);
    return TV_OK;
}

static tv_status parse_items(struct tv_sql_parser *p, struct tv_sql_select *select)
{
    TV_TRY(tv_sql_expect(p, "SELECT"));
    if (tv_sql_sees(p, "TOP") && p->next[1].kind == TV_TOKEN_NUMBER)
        return tv_sql_fail_unsupported(p, "TOP", "write LIMIT n at the end");
    if (tv_sql_takes(p, "DISTINCT ON (")) {
        TV_TRY(tv_sql_parse_exprs(p, &select->distinct_on));
        TV_TRY(tv_sql_expect(p, ")"));
    } else {
        select->distinct = !tv_sql_takes(p, "ALL") && tv_sql_takes(p, "DISTINCT");
    }
    do
        TV_TRY(parse_item(p, select));
    while (tv_sql_takes(p, ",") && !tv_sql_sees(p, "FROM"));
    return TV_OK;
}

static tv_status star_at(struct tv_sql_parser *p, const char *at, const struct tv_sql_expr **out)
{
    return tv_sql_keep(p, (struct tv_sql_expr){.kind = TV_SQL_STAR, .at = at}, out);
}

/* FROM may come first, and SELECT * is then understood. */
static tv_status parse_select(struct tv_sql_parser *p, const struct tv_sql_select **out)
{
    struct tv_sql_select *const select = TV_NEW(p->arena, struct tv_sql_select);
    TV_NEED(*out = select, p->err);
    TV_TRY(tv_sql_resolve_windows(p));
    if (tv_sql_takes(p, "FROM")) TV_TRY(tv_sql_parse_from(p, select));
    if (!select->from || tv_sql_sees(p, "SELECT")) {
        TV_TRY(parse_items(p, select));
    } else {
        struct tv_sql_item all = {0};
        TV_TRY(star_at(p, select->from->at, &all.expr));
        TV_NEED(TV_PUSH(p->arena, select->items, all), p->err);
    }
    if (!select->from && tv_sql_takes(p, "FROM")) TV_TRY(tv_sql_parse_from(p, select));
    if (tv_sql_takes(p, "WHERE")) TV_TRY(tv_sql_parse_expr(p, &select->where));
    if (tv_sql_takes(p, "GROUP BY")) TV_TRY(tv_sql_parse_group_by(p, select));
    if (tv_sql_takes(p, "HAVING")) TV_TRY(tv_sql_parse_expr(p, &select->having));
    if (tv_sql_takes(p, "WINDOW")) TV_TRY(tv_sql_parse_windows(p));
    return tv_sql_takes(p, "QUALIFY") ? tv_sql_parse_expr(p, &select->qualify) : TV_OK;
}

static tv_status parse_values(struct tv_sql_parser *p, struct tv_sql_lists *rows)
{
    do {
        struct tv_sql_exprs row = {0};
        TV_TRY(tv_sql_expect(p, "("));
        TV_TRY(tv_sql_parse_exprs(p, &row));
        TV_TRY(tv_sql_expect(p, ")"));
        TV_NEED(TV_PUSH(p->arena, *rows, row), p->err);
    } while (tv_sql_takes(p, ","));
    return TV_OK;
}

static tv_status new_query(struct tv_sql_parser *p, struct tv_sql_query **out)
{
    TV_NEED(*out = TV_NEW(p->arena, struct tv_sql_query), p->err);
    (*out)->limit = TV_ALL_ROWS;
    return TV_OK;
}

static tv_status parse_part(struct tv_sql_parser *p, struct tv_sql_combination combination,
                            struct tv_sql_part *part)
{
    *part = (struct tv_sql_part){.combination = combination, .at = p->next->start};
    if (tv_sql_takes(p, "VALUES")) return parse_values(p, &part->rows);
    return tv_sql_sees(p, "(") ? tv_sql_parse_subquery(p, &part->query) : parse_select(p, &part->select);
}

/* What follows the word for the operation. */
static struct tv_sql_combination parse_combination(struct tv_sql_parser *p,
                                                   enum tv_sql_set_operator operation)
{
    const bool keeps_all = !tv_sql_takes(p, "DISTINCT") && tv_sql_takes(p, "ALL");
    return (struct tv_sql_combination){operation, keeps_all,
                                       operation == TV_SQL_UNION && tv_sql_takes(p, "BY NAME")};
}

/* INTERSECT binds more tightly than UNION and EXCEPT, so a run of it becomes a query of its own. */
static tv_status parse_intersection(struct tv_sql_parser *p, struct tv_sql_combination combination,
                                    struct tv_sql_part *out)
{
    TV_TRY(parse_part(p, combination, out));
    if (!tv_sql_sees(p, "INTERSECT")) return TV_OK;
    struct tv_sql_query *run = NULL;
    TV_TRY(new_query(p, &run));
    TV_NEED(TV_PUSH(p->arena, run->parts, *out), p->err);
    *out = (struct tv_sql_part){.combination = combination, .at = out->at, .query = run};
    while (tv_sql_takes(p, "INTERSECT")) {
        struct tv_sql_part part;
        TV_TRY(parse_part(p, parse_combination(p, TV_SQL_INTERSECT), &part));
        TV_NEED(TV_PUSH(p->arena, run->parts, part), p->err);
    }
    return TV_OK;
}

static tv_status parse_parts(struct tv_sql_parser *p, struct tv_sql_query *query)
{
    for (struct tv_sql_combination combination = {0};;) {
        struct tv_sql_part part;
        TV_TRY(parse_intersection(p, combination, &part));
        TV_NEED(TV_PUSH(p->arena, query->parts, part), p->err);
        const bool unites = tv_sql_takes(p, "UNION");
        if (!unites && !tv_sql_takes(p, "EXCEPT")) return TV_OK;
        combination = parse_combination(p, unites ? TV_SQL_UNION : TV_SQL_EXCEPT);
    }
}

static tv_status parse_with(struct tv_sql_parser *p, struct tv_sql_query *query)
{
    const bool sees_itself = tv_sql_takes(p, "RECURSIVE");
    do {
        struct tv_sql_from *const table = TV_NEW(p->arena, struct tv_sql_from);
        TV_NEED(table && TV_PUSH(p->arena, query->with, table), p->err);
        *table = (struct tv_sql_from){.kind = TV_SQL_DERIVED, .at = p->next->start};
        TV_TRY(tv_sql_take_name(p, &table->alias));
        TV_TRY(tv_sql_parse_names(p, &table->columns));
        if (tv_sql_sees(p, "USING KEY")) return tv_sql_fail_unsupported(p, "USING KEY", NULL);
        TV_TRY(tv_sql_expect(p, "AS"));
        /* Hints that cannot change a result. */
        if (!tv_sql_takes(p, "MATERIALIZED")) tv_sql_takes(p, "NOT MATERIALIZED");
        if (sees_itself) TV_NEED(TV_PUSH(p->arena, p->with, table), p->err);
        TV_TRY(tv_sql_parse_subquery(p, &table->query));
        if (!sees_itself) TV_NEED(TV_PUSH(p->arena, p->with, table), p->err);
    } while (tv_sql_takes(p, ","));
    return TV_OK;
}

static tv_status parse_order(struct tv_sql_parser *p, struct tv_sql_keys *order)
{
    if (!tv_sql_takes(p, "ALL")) return tv_sql_parse_keys(p, order);
    struct tv_sql_key key = tv_sql_parse_direction(p);
    TV_TRY(star_at(p, p->next[-1].start, &key.expr));
    TV_NEED(TV_PUSH(p->arena, *order, key), p->err);
    return TV_OK;
}

static bool takes_rows(struct tv_sql_parser *p)
{
    return tv_sql_takes(p, "ROWS") || tv_sql_takes(p, "ROW");
}

static tv_status parse_offset(struct tv_sql_parser *p, struct tv_sql_query *query)
{
    TV_TRY(tv_sql_take_count(p, &query->offset));
    takes_rows(p);
    return TV_OK;
}

static tv_status parse_limit(struct tv_sql_parser *p, struct tv_sql_query *query)
{
    if (tv_sql_takes(p, "LIMIT")) return tv_sql_takes(p, "ALL") ? TV_OK : tv_sql_take_count(p, &query->limit);
    if (!tv_sql_takes(p, "FETCH FIRST") && !tv_sql_takes(p, "FETCH NEXT")) return TV_OK;
    query->limit = 1;
    if (!takes_rows(p)) {
        TV_TRY(tv_sql_take_count(p, &query->limit));
        if (!takes_rows(p)) return tv_sql_fail_expected(p, "ROWS");
    }
    return tv_sql_expect(p, "ONLY");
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
    if (tv_sql_takes(p, "ORDER BY")) TV_TRY(parse_order(p, &query->order));
    const bool offset_first = tv_sql_takes(p, "OFFSET");
    if (offset_first) TV_TRY(parse_offset(p, query));
    TV_TRY(parse_limit(p, query));
    if (!offset_first && tv_sql_takes(p, "OFFSET")) TV_TRY(parse_offset(p, query));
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
