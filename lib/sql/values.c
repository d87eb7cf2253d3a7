/* Tables that a query writes out: VALUES, range and generate_series. */
#include "expr/scalar.h"
#include "sql/binder.h"

static tv_status translate_row(struct tv_sql_block *block, struct tv_sql_exprs row, size_t n_columns,
                               struct tv_terms *out)
{
    struct tv_sql *const sql = block->sql;
    if (row.count != n_columns) {
        tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "this row has %zu values, and the first %zu", row.count,
                n_columns);
        return tv_sql_point(sql, row.at[0]->at);
    }
    for (size_t i = 0; i < row.count; i++) {
        const struct tv_expr *value = NULL;
        TV_TRY(tv_sql_translate(block, row.at[i], &value));
        TV_TRY(
            tv_terms_add_result(sql->plan, out, tv_arena_printf(sql->arena, "col%zu", i), value, sql->err));
    }
    return TV_OK;
}

tv_status tv_sql_bind_values(struct tv_sql *sql, struct tv_sql_lists rows, struct tv_sql_table *out)
{
    struct tv_sql_block *const block = TV_NEW(sql->arena, struct tv_sql_block);
    struct tv_terms *const terms = tv_arena_array(sql->arena, rows.count, sizeof *terms);
    TV_NEED(block && terms, sql->err);
    *block = (struct tv_sql_block){sql, sql->outer, .bars_aggregates = "VALUES", .bars_windows = "VALUES"};
    *out = (struct tv_sql_table){.is_one_row = rows.count == 1};
    bool are_constant = true;
    for (size_t r = 0; r < rows.count; r++) {
        TV_TRY(translate_row(block, rows.at[r], rows.at[0].count, &terms[r]));
        for (size_t c = 0; c < terms[r].count; c++)
            are_constant &= tv_expr_is_constant(terms[r].at[c].expr);
    }
    if (are_constant && rows.count > 1)
        return tv_plan_make(sql->plan,
                            (struct tv_node){&tv_values_node, &(struct tv_values_spec){rows.count, terms},
                                             .stage = sql->stage},
                            sizeof(struct tv_values_spec), &out->node, sql->err);
    struct tv_nodes parts = {0};
    for (size_t r = 0; r < rows.count; r++) {
        TV_TRY(tv_sql_one_row(sql, &out->node));
        TV_TRY(tv_sql_provide_terms(block, terms[r], &out->node));
        TV_TRY(tv_sql_select(sql, terms[r], &out->node));
        TV_NEED(TV_PUSH(sql->arena, parts, out->node), sql->err);
    }
    return tv_sql_stack(sql, parts, &out->node);
}

static tv_status evaluate_bound(struct tv_sql *sql, const struct tv_sql_from *series, size_t which,
                                int64_t *out)
{
    struct tv_sql_block block = {sql, sql->outer, .bars_aggregates = "FROM", .bars_windows = "FROM"};
    const struct tv_sql_expr *const syntax = series->bounds.at[which];
    const struct tv_expr *value = NULL;
    const struct tv_bound *bound = NULL;
    if (!syntax->query) TV_TRY(tv_sql_translate(&block, syntax, &value));
    if (value && tv_expr_is_constant(value))
        TV_TRY(tv_bind(sql->plan->context, sql->arena, value, &(struct tv_schema){0}, &bound, sql->err));
    if (bound && bound->kind == TV_BOUND_CONSTANT && bound->field.type.id == TV_INT &&
        !tv_bound_is_null(bound)) {
        *out = bound->cell.i64;
        return TV_OK;
    }
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s is not supported for anything but constant ints", series->name);
    tv_hint(sql->err, "compute from those, as in DATE '2025-01-01' + INTERVAL (i) DAY");
    return tv_sql_point(sql, syntax->at);
}

/* range stops before its end, and generate_series at it. */
tv_status tv_sql_bind_series(struct tv_sql *sql, const struct tv_sql_from *from, const struct tv_node **out)
{
    enum { START, END, STEP, N_BOUNDS };
    int64_t bounds[N_BOUNDS] = {[STEP] = 1};
    const size_t n_given = from->bounds.count;
    for (size_t i = 0; i < n_given && n_given <= N_BOUNDS; i++)
        TV_TRY(evaluate_bound(sql, from, i, &bounds[n_given == 1 ? END : i]));
    if (n_given > N_BOUNDS || bounds[STEP] == 0) {
        tv_fail(sql->err, TV_ERR_SYNTAX, "%s takes a start, an end and a step that is not 0", from->name);
        return tv_sql_point(sql, from->at);
    }
    const int sign = bounds[STEP] > 0 ? 1 : -1;
    const tv_i128 span = ((tv_i128)bounds[END] - bounds[START]) * sign - (strcmp(from->name, "range") == 0);
    const tv_i128 n_rows = span < 0 ? 0 : span / ((tv_i128)bounds[STEP] * sign) + 1;
    if (n_rows > TV_MAX_SERIES_ROWS) {
        tv_fail(sql->err, TV_ERR_CAPACITY, "%s would give more than 2^40 rows", from->name);
        return tv_sql_point(sql, from->at);
    }
    const struct tv_series_spec spec = {from->name, bounds[START], bounds[STEP], (uint64_t)n_rows};
    return tv_plan_make(sql->plan, (struct tv_node){&tv_series_node, &spec, .stage = sql->stage}, sizeof spec,
                        out, sql->err);
}
