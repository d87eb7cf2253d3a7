/* Takes the conditions that read parameters out of a subquery. They pass a step that works across rows only
 * as equalities, whose inner sides become keys of that step. */
#include "expr/function.h"
#include "sql/unnest.h"

/* Arithmetic fails only by overflow, which is too rare to give up a join for. */
static void find_refusal(void *refuses, const struct tv_expr *node)
{
    const struct tv_function *const function = node->function;
    *(bool *)refuses |= function && function->kind == TV_SCALAR && function->traits & TV_CAN_FAIL &&
                        !(function->traits & TV_ARITHMETIC);
}

bool tv_sql_takes_any_rows(const struct tv_node *node)
{
    bool refuses = false;
    for (size_t list = 0; list < TV_N_TERM_LISTS; list++)
        for (size_t i = 0; i < node->lists[list].count; i++)
            tv_expr_walk(node->lists[list].at[i].expr, find_refusal, &refuses);
    if (node->condition) tv_expr_walk(node->condition, find_refusal, &refuses);
    return !refuses;
}

/* The columns of the input that the conditions read. NULL without memory. */
static const struct tv_schema *columns_read(struct tv_sql *sql, struct tv_exprs conditions,
                                            const struct tv_schema *input)
{
    TV_AUTO_FREE bool *is_read = tv_plan_id_flags(sql->plan);
    struct tv_schema *const columns = is_read ? tv_schema_new(sql->arena, input->n_fields) : NULL;
    for (size_t i = 0; columns && i < conditions.count; i++)
        tv_expr_mark_reads(conditions.at[i], is_read);
    for (size_t i = 0; columns && i < input->n_fields; i++)
        if (is_read[input->fields[i].id]) tv_schema_add(columns, &input->fields[i]);
    return columns;
}

static size_t count_tables_read(const struct tv_node *join, struct tv_exprs conditions)
{
    size_t count = 0;
    for (size_t t = 0; t < join->n_inputs; t++) {
        bool is_read = false;
        for (size_t i = 0; i < conditions.count; i++)
            is_read |= tv_expr_reads_any(conditions.at[i], join->inputs[t]->schema);
        count += is_read;
    }
    return count;
}

/* Of a filter or a join of many tables. Conditions on two of those may be all that ties them, so they stay.
 */
static tv_status pull_from_condition(struct tv_sql *sql, const struct tv_node *node, struct tv_terms params,
                                     const struct tv_node **out, struct tv_exprs *conditions)
{
    const struct tv_node **const inputs =
        tv_arena_array(sql->arena, node->n_inputs, sizeof(struct tv_node *));
    struct tv_exprs parts = {0}, kept = {0};
    TV_NEED(inputs && tv_expr_split(sql->arena, node->condition, &parts), sql->err);
    for (size_t i = 0; i < node->n_inputs; i++) {
        struct tv_exprs own = {0};
        TV_TRY(tv_sql_pull_up(sql, node->inputs[i], params, &inputs[i], &own));
        if (!inputs[i] || (own.count > 0 && !tv_sql_takes_any_rows(node))) return TV_OK;
        for (size_t k = 0; k < own.count; k++)
            TV_NEED(TV_PUSH(sql->arena, *conditions, own.at[k]), sql->err);
    }
    for (size_t i = 0; i < parts.count; i++) {
        const bool depends = tv_sql_expr_depends(parts.at[i], params);
        TV_NEED(TV_PUSH(sql->arena, *(depends ? conditions : &kept), parts.at[i]), sql->err);
    }
    struct tv_node rest = *node;
    rest.inputs = inputs;
    if (count_tables_read(&rest, *conditions) > 1) return TV_OK;
    TV_TRY(tv_expr_all_of(sql->arena, kept, &rest.condition, sql->err));
    TV_NEED(rest.schema = tv_node_input_columns(sql->arena, &rest, 0), sql->err);
    *out = inputs[0];
    return rest.condition || rest.n_inputs > 1 ? tv_node_new(sql->arena, rest, 0, out, sql->err) : TV_OK;
}

tv_status tv_sql_pull_up(struct tv_sql *sql, const struct tv_node *node, struct tv_terms params,
                         const struct tv_node **out, struct tv_exprs *conditions)
{
    *out = tv_sql_plan_depends(node, params) ? NULL : node;
    if (*out) return TV_OK;
    const enum tv_sql_shape shape = tv_sql_shape_of(node);
    const bool is_row_by_row =
        shape == TV_SHAPE_DEPENDENT || tv_has_bit(tv_node_traits(node).passes_filters, 0);
    const bool takes_keys = shape == TV_SHAPE_GROUP || shape == TV_SHAPE_WINDOW || shape == TV_SHAPE_LIMIT;
    if (shape == TV_SHAPE_FILTER || shape == TV_SHAPE_PRODUCT)
        return pull_from_condition(sql, node, params, out, conditions);
    if (tv_sql_step_depends(node, params) || !tv_sql_takes_any_rows(node) || (!is_row_by_row && !takes_keys))
        return TV_OK;
    for (size_t i = 1; i < node->n_inputs; i++)
        if (tv_sql_plan_depends(node->inputs[i], params)) return TV_OK;
    const struct tv_node *input = NULL;
    TV_TRY(tv_sql_pull_up(sql, node->inputs[0], params, &input, conditions));
    if (!input) return TV_OK;

    struct tv_node step = *node;
    const struct tv_schema *passed = columns_read(sql, *conditions, input->schema);
    TV_NEED(passed, sql->err);
    if (is_row_by_row) return tv_sql_rebase(sql, step, input, passed, out);
    struct tv_sql_ties ties;
    struct tv_exprs on_groups;
    TV_TRY(tv_sql_sort_ties(sql, *conditions, input->schema, &ties));
    if (ties.of_both.count > 0) return TV_OK;
    TV_TRY(tv_sql_substitute_step(sql, (struct tv_terms){0}, &step)); /* for lists of its own */
    TV_TRY(tv_sql_group_ties(sql, &ties, &step.keys, &on_groups));
    if (shape != TV_SHAPE_GROUP) return tv_sql_rebase(sql, step, input, passed, out);
    *conditions = on_groups;
    *out = input;
    return tv_sql_group(sql, step.keys, step.results, out);
}
