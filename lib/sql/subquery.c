/* Subqueries in expressions, as dependent joins. One that stands for a value is first made a table of exactly
 * one row, and so is one after a comparison with ANY. */
#include "sql/unnest.h"
#include "value/str.h"

static const struct tv_terms none = {0};

/* Groups the table to one row, with a column for each form of its one column. */
static tv_status summarise(struct tv_sql *sql, const char *const *forms, size_t n_forms,
                           const struct tv_expr **columns, const struct tv_node **table)
{
    const struct tv_expr *const member = tv_expr_column(sql->arena, (*table)->schema->fields);
    struct tv_terms results = {0};
    for (size_t i = 0; i < n_forms; i++) {
        const struct tv_expr *value = NULL;
        TV_TRY(tv_sql_fill(sql, forms[i], &member, &value));
        columns[i] = NULL;
        TV_TRY(tv_sql_define(sql, &results, value->text, value, &columns[i]));
    }
    return tv_sql_group(sql, none, results, table);
}

/* The first characters of its line, for an error. NULL without memory. */
static const char *quote_start(const struct tv_sql *sql, const char *at)
{
    enum { MOST_BYTES = 40 };
    return tv_arena_text(sql->arena, at, tv_utf8_valid_prefix(at, TV_MIN(strcspn(at, "\n"), MOST_BYTES)));
}

static tv_status find_value(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                            const struct tv_node **table, const struct tv_expr **out)
{
    static const char *const forms[] = {"first(a)", "n()"};
    const struct tv_sql_source *const source = subquery->source;
    *out = tv_expr_column(sql->arena, (*table)->schema->fields);
    if (source->table.is_one_row) return TV_OK;
    if (source->table.at_most_one_row) return summarise(sql, forms, 1, out, table);
    if (source->params.count == 0)
        TV_TRY(tv_sql_slice(sql, (struct tv_slice_spec){.n_kept = 2}, none, table));
    const char *const start = quote_start(sql, subquery->syntax->at);
    const struct tv_expr *args[] = {NULL, NULL, tv_expr_leaf(sql->arena, TV_EXPR_TEXT, start)};
    TV_TRY(summarise(sql, forms, 2, args, table));
    /* It drops no row, and leaves the value as it was typed. */
    const struct tv_expr *check = NULL;
    *out = args[0];
    TV_TRY(tv_sql_fill(sql, "at_most_one_row(b, c)", args, &check));
    return tv_sql_filter(sql, (struct tv_exprs){1, &check}, table);
}

/* Some member passes if the greatest or the least does, or for <> if there are two. NaN passes no test of
 * order. Otherwise the answer is false only if there are no members, or no null takes part. */
static tv_status find_any(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                          const struct tv_node **table, const struct tv_expr **out)
{
    const char *const comparison = subquery->syntax->name;
    const bool differs = *comparison == '!';
    const char *const forms[] = {differs              ? "first(a)"
                                 : *comparison == '<' ? "max(case_when(a == a, a))"
                                                      : "min(case_when(a == a, a))",
                                 "any(is_null(a))", "n_distinct(a)"};
    const struct tv_expr *args[4] = {subquery->inputs.at[0]};
    TV_TRY(summarise(sql, forms, 2 + differs, &args[1], table));
    TV_TRY(tv_expr_call(sql->arena, comparison, args, 2, &args[1], sql->err));
    if (differs) TV_TRY(tv_sql_fill(sql, "b || d > 1 && !is_null(a)", args, &args[1]));
    return tv_sql_fill(sql, "case_when(b, true, is_null(c) || !c && !is_null(a), false)", args, out);
}

static tv_status use_subquery(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                              const struct tv_node **out)
{
    struct tv_sql_source *const source = subquery->source;
    if (source->params.count == 0) return tv_sql_use(sql, source, out);
    *out = source->table.node;
    const bool is_used = source->shared.is_used;
    source->shared.is_used = true;
    if (!is_used) return TV_OK;
    tv_fail(sql->err, TV_ERR_UNSUPPORTED,
            "one correlated subquery is not supported both in and after GROUP BY");
    tv_hint(sql->err, "write it out in both places");
    return tv_sql_point(sql, subquery->syntax->at);
}

/* A table of one row, with the pending column. */
static tv_status make_scalar(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                             const struct tv_node **out)
{
    const struct tv_expr *value = NULL, *column = subquery->column;
    struct tv_terms results = {0};
    TV_TRY(use_subquery(sql, subquery, out));
    TV_TRY(find_value(sql, subquery, out, &value));
    TV_TRY(tv_sql_define(sql, &results, column->text, value, &column));
    return tv_sql_select(sql, results, out);
}

/* Its values follow the arguments among the inputs, where grouping may have replaced them. */
static tv_status depend(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                        struct tv_sql_dependence how, const struct tv_expr *condition,
                        const struct tv_node *right, const struct tv_node **node)
{
    struct tv_terms params = {0};
    for (size_t i = 0; i < subquery->params.count; i++) {
        TV_NEED(TV_PUSH(sql->arena, params, subquery->params.at[i]), sql->err);
        params.at[i].expr = subquery->inputs.at[subquery->syntax->args.count + i];
    }
    return tv_sql_dependent_join(sql, how, params, condition, right, node);
}

/* For EXISTS and IN. */
static tv_status find_members(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                              struct tv_sql_dependence how, const struct tv_node **node)
{
    const struct tv_node *members = NULL;
    const struct tv_expr *test = NULL;
    struct tv_exprs tests = {0};
    TV_TRY(use_subquery(sql, subquery, &members));
    for (size_t i = 0; i < subquery->syntax->args.count; i++) {
        const struct tv_expr *const pair[] = {subquery->inputs.at[i],
                                              tv_expr_column(sql->arena, &members->schema->fields[i])};
        TV_TRY(tv_sql_fill(sql, "a == b", pair, &test));
        TV_NEED(TV_PUSH(sql->arena, tests, test), sql->err);
    }
    TV_TRY(tv_expr_all_of(sql->arena, tests, &test, sql->err));
    return depend(sql, subquery, how, test, members, node);
}

tv_status tv_sql_provide_subquery(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                                  const struct tv_node **node)
{
    const struct tv_sql_dependence inner = {.kind = TV_JOIN_INNER};
    const struct tv_expr *column = subquery->column, *value = NULL;
    const struct tv_node *table = NULL;
    if (subquery->syntax->kind == TV_SQL_SCALAR) {
        TV_TRY(make_scalar(sql, subquery, &table));
        return depend(sql, subquery, inner, NULL, table, node);
    }
    if (subquery->syntax->kind != TV_SQL_ANY)
        return find_members(sql, subquery, (struct tv_sql_dependence){TV_JOIN_SEMI, column}, node);
    struct tv_terms answer = {0};
    TV_TRY(use_subquery(sql, subquery, &table));
    TV_TRY(find_any(sql, subquery, &table, &value));
    TV_TRY(depend(sql, subquery, inner, NULL, table, node));
    TV_TRY(tv_sql_define(sql, &answer, column->text, value, &column));
    return tv_sql_mutate(sql, answer, none, node);
}

/* NOT IN is no anti join, since a null makes it null. */
tv_status tv_sql_restrict_by_subquery(struct tv_sql *sql, struct tv_sql_pending *subquery, bool negated,
                                      const struct tv_node **node)
{
    const enum tv_sql_expr_kind kind = subquery->syntax->kind;
    const struct tv_expr *test = subquery->column;
    if (kind == TV_SQL_EXISTS || (kind == TV_SQL_IN_QUERY && !negated))
        return find_members(sql, subquery,
                            (struct tv_sql_dependence){.kind = negated ? TV_JOIN_ANTI : TV_JOIN_SEMI}, node);
    subquery->provided = true;
    TV_TRY(tv_sql_provide_subquery(sql, subquery, node));
    if (negated) TV_TRY(tv_sql_fill(sql, "!a", &test, &test));
    return tv_sql_filter(sql, (struct tv_exprs){1, &test}, node);
}

bool tv_sql_needs_rows(const struct tv_sql_block *block, const struct tv_expr *tree)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (tv_sql_needs_rows(block, tree->args[i])) return true;
    const struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    return pending && (pending->syntax->kind != TV_SQL_SCALAR || pending->source->params.count > 0);
}

tv_status tv_sql_list_scalars(struct tv_sql_block *block, const struct tv_expr *tree, struct tv_nodes *tables)
{
    for (size_t i = 0; i < tree->n_args; i++)
        TV_TRY(tv_sql_list_scalars(block, tree->args[i], tables));
    struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    if (!pending || pending->provided) return TV_OK;
    const struct tv_node *table = NULL;
    pending->provided = true;
    TV_TRY(make_scalar(block->sql, pending, &table));
    TV_NEED(TV_PUSH(block->sql->arena, *tables, table), block->sql->err);
    return TV_OK;
}

tv_status tv_sql_translate_subquery(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                                    const struct tv_expr **out)
{
    struct tv_sql *const sql = block->sql;
    struct tv_sql_pending subquery = {.syntax = syntax};
    struct tv_sql_query query = *syntax->query;
    struct tv_sql_table table;
    struct tv_sql_outer *const outer = TV_NEW(sql->arena, struct tv_sql_outer);
    TV_NEED(outer, sql->err);
    TV_TRY(tv_sql_translate_each(block, syntax->args, &subquery.inputs));
    outer->block = block;
    query.is_set = true;
    sql->outer = outer;
    TV_TRY(tv_sql_bind_query(sql, &query, &table));
    TV_TRY(tv_sql_add_source(sql, table, &subquery.source));
    sql->outer = block->outer;
    subquery.params = outer->params;
    for (size_t i = 0; i < outer->params.count; i++)
        TV_NEED(TV_PUSH(sql->arena, subquery.inputs, outer->params.at[i].expr), sql->err);
    const size_t n_given = table.node->schema->n_fields, n_wanted = TV_MAX(syntax->args.count, 1);
    if (n_given == n_wanted || syntax->kind == TV_SQL_EXISTS)
        return tv_sql_postpone(block, subquery, syntax->kind == TV_SQL_SCALAR ? "subquery" : "found", out);
    tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "the subquery gives %zu column%s, and %zu %s wanted", n_given,
            n_given == 1 ? "" : "s", n_wanted, n_wanted == 1 ? "is" : "are");
    return tv_sql_point(sql, syntax->at);
}
