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

tv_status tv_sql_recurse(struct tv_sql *sql, const struct tv_sql_recursion *spec, size_t n_outside,
                         const struct tv_node *step, const struct tv_node **first)
{
    if (!spec->keeps_all) {
        TV_TRY(tv_sql_distinct(sql, first));
        TV_TRY(drop_known(sql, spec->last_round->recursion, &step));
    }
    TV_TRY(tv_sql_share(sql, n_outside, &step));
    const struct tv_recursive_spec all = {spec->last_round->recursion, TV_ALL_ROWS};
    const struct tv_node *const inputs[] = {*first, step};
    return tv_sql_node(sql, (struct tv_node){&tv_recursive_node, &all, .n_inputs = 2, .inputs = inputs},
                       sizeof all, first);
}

static tv_status bind_step(struct tv_sql *sql, struct tv_sql_source *last_round, const struct tv_node *first,
                           const struct tv_node **out)
{
    const struct tv_sql_query *const query = last_round->with->query;
    const bool is_repeated = sql->is_repeated;
    TV_NEED(TV_PUSH(sql->arena, sql->sources, last_round), sql->err);
    sql->is_repeated = true;
    TV_TRY(tv_sql_bind_next_part(sql, &query->parts.at[query->parts.count - 1], false, first, out));
    sql->is_repeated = is_repeated;
    return keep_types(sql, first->schema, out);
}

/* The rounds of a correlated table are correlated too. That shows only once its step is bound, so the step is
 * bound again. */
static tv_status bind_correlated(struct tv_sql *sql, const struct tv_sql_recursion *spec,
                                 const struct tv_node **first)
{
    struct tv_sql_source *const last_round = spec->last_round;
    const struct tv_node *inputs[] = {*first, NULL};
    TV_TRY(tv_plan_rounds(sql->plan, last_round->recursion, TV_LAST_ROUND, sql->stage,
                          &last_round->table.node, sql->err));
    last_round->shared.is_used = true; /* those ids are the result's */
    TV_TRY(bind_step(sql, last_round, *first, &inputs[1]));
    const struct tv_node node = {&tv_sql_recursion_node, spec, .n_inputs = 2, .inputs = inputs,
                                 .schema = last_round->table.node->schema};
    return tv_sql_node(sql, node, sizeof *spec, first);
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
    *out = first.node;
    TV_TRY(tv_sql_name_columns(sql, with, out));

    struct tv_recursion *const recursion = TV_NEW(sql->arena, struct tv_recursion);
    const struct tv_sql_recursion spec = {TV_NEW(sql->arena, struct tv_sql_source), how.keeps_all};
    const size_t n_outside = sql->sources.count;
    const struct tv_node *step = NULL;
    TV_NEED(recursion && spec.last_round, sql->err);
    *recursion = (struct tv_recursion){.name = with->alias, .columns = (*out)->schema};
    *spec.last_round = (struct tv_sql_source){.with = with, .recursion = recursion};
    TV_TRY(bind_step(sql, spec.last_round, *out, &step));
    TV_TRY(tv_sql_find_params(sql, *out, &spec.last_round->params));
    TV_TRY(tv_sql_find_params(sql, step, &spec.last_round->params));
    if (spec.last_round->params.count == 0) return tv_sql_recurse(sql, &spec, n_outside, step, out);
    sql->sources.count = n_outside;
    TV_TRY(bind_correlated(sql, &spec, out));
    spec.last_round->with = NULL; /* its name is the whole table's from here on */
    return TV_OK;
}
