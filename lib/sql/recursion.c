/* WITH RECURSIVE. */
#include "sql/unnest.h"

/* A number keeps the type that the first rows are known to have, so a scale does not grow with each round. */
static tv_status keep_types(struct tv_sql *sql, const struct tv_schema *first, const struct tv_node **step)
{
    struct tv_terms columns = {0};
    TV_TRY(tv_sql_add_columns(sql, &columns, *step));
    for (size_t i = 0; i < columns.count; i++) {
        const struct tv_type type = first->fields[i].type;
        if (!tv_type_is_number(&type)) continue;
        const struct tv_expr *const args[] = {columns.at[i].expr, tv_sql_count(sql, type.scale)};
        TV_TRY(tv_sql_fill(sql,
                           type.id == TV_INT   ? "int(dec(a, 0))"
                           : type.id == TV_DEC ? "dec(a, b)"
                                               : "float(a)",
                           args, &columns.at[i].expr));
    }
    return tv_sql_select(sql, columns, step);
}

/* Keeps the rows that no round has given. Only the new rows, which are the fewer, are held in a join. */
static tv_status drop_known(struct tv_sql *sql, struct tv_recursion *recursion, const struct tv_node **step)
{
    struct tv_sql_source *found = NULL;
    const struct tv_node *again = NULL, *known = NULL;
    TV_TRY(tv_sql_distinct(sql, step));
    TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = *step}, &found));
    TV_TRY(tv_sql_use(sql, found, step));
    TV_TRY(tv_sql_use(sql, found, &again));
    TV_TRY(tv_plan_rounds(sql->plan, recursion, TV_ALL_ROUNDS, sql->stage, &known, sql->err));
    TV_TRY(tv_sql_match_rows(sql, TV_JOIN_SEMI, again, &known));
    return tv_sql_match_rows(sql, TV_JOIN_ANTI, known, step);
}

static tv_status refuse(const struct tv_sql *sql, const struct tv_sql_from *with, const char *what)
{
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s is not supported in a recursive table", what);
    return tv_sql_point(sql, with->at);
}

static tv_status check_closed(struct tv_sql *sql, const struct tv_sql_from *with, const struct tv_node *part)
{
    struct tv_terms params = {0};
    TV_TRY(tv_sql_find_params(sql, part, &params));
    return params.count > 0 ? refuse(sql, with, "a column of a query outside") : TV_OK;
}

/* What the step shares is its own, and is computed anew in each round. */
static tv_status bind_step(struct tv_sql *sql, const struct tv_sql_from *with, struct tv_recursion *recursion,
                           const struct tv_node *first, const struct tv_node **out)
{
    const struct tv_sql_part *const part = &with->query->parts.at[with->query->parts.count - 1];
    const size_t n_outside = sql->sources.count;
    const bool is_repeated = sql->is_repeated;
    struct tv_sql_source *const last_round = TV_NEW(sql->arena, struct tv_sql_source);
    TV_NEED(last_round && TV_PUSH(sql->arena, sql->sources, last_round), sql->err);
    *last_round = (struct tv_sql_source){.with = with, .recursion = recursion};
    sql->is_repeated = true;
    TV_TRY(tv_sql_bind_next_part(sql, part, false, first, out));
    sql->is_repeated = is_repeated;
    TV_TRY(check_closed(sql, with, *out));
    TV_TRY(keep_types(sql, first->schema, out));
    if (!part->combination.keeps_all) TV_TRY(drop_known(sql, recursion, out));
    return tv_sql_share(sql, n_outside, out);
}

tv_status tv_sql_bind_recursion(struct tv_sql *sql, const struct tv_sql_from *with,
                                const struct tv_node **out)
{
    struct tv_sql_query start = *with->query;
    const struct tv_sql_combination how = start.parts.at[start.parts.count - 1].combination;
    if (start.order.count > 0 || start.offset > 0 || start.limit != TV_ALL_ROWS)
        return refuse(sql, with, "ORDER BY or LIMIT");
    if (how.by_name) return refuse(sql, with, "BY NAME");
    /* Without a step it is all start, where its name is found to have no rows. */
    start.parts.count -= start.parts.count > 1 && how.operation == TV_SQL_UNION;
    struct tv_sql_table first;
    TV_TRY(tv_sql_bind_query(sql, &start, &first));
    TV_TRY(check_closed(sql, with, first.node));
    TV_TRY(tv_sql_name_columns(sql, with, &first.node));
    if (!how.keeps_all) TV_TRY(tv_sql_distinct(sql, &first.node));

    struct tv_recursion *const recursion = TV_NEW(sql->arena, struct tv_recursion);
    const struct tv_node *inputs[] = {first.node, NULL};
    TV_NEED(recursion, sql->err);
    *recursion = (struct tv_recursion){.name = with->alias, .columns = first.node->schema};
    TV_TRY(bind_step(sql, with, recursion, first.node, &inputs[1]));
    const struct tv_recursive_spec spec = {recursion, TV_ALL_ROWS};
    return tv_sql_node(sql, (struct tv_node){&tv_recursive_node, &spec, .n_inputs = 2, .inputs = inputs},
                       sizeof spec, out);
}
