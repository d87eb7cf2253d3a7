/* VALUES. */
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
