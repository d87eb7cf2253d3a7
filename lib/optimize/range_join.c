/* A filter with an inequality of the two sides of an inner join becomes part of its condition, where an index
 * can use it. It moves whole, so that its parts still guard each other. */
#include "optimize/join_keys.h"

static bool has_range(const struct tv_expr *condition, const struct tv_node *join)
{
    if (tv_expr_is_call(condition, "&&"))
        return has_range(condition->args[0], join) || has_range(condition->args[1], join);
    return tv_join_part_may_be_range(condition) && tv_expr_reads_any(condition, join->inputs[0]->schema) &&
           tv_expr_reads_any(condition, join->inputs[1]->schema);
}

tv_status tv_range_into_join(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_expr *const condition = tv_plain_condition(*node);
    if (!condition || !(*node)->is_bound || (*node)->inputs[0]->class != &tv_join_node) return TV_OK;
    struct tv_node join = *(*node)->inputs[0];
    const struct tv_join_spec *const spec = join.spec;
    if (spec->kind != TV_JOIN_INNER || spec->unique_left || spec->unique_right || spec->side ||
        !has_range(condition, &join))
        return TV_OK;
    /* Beside one row, as of an aggregate, a filter is faster. */
    if (tv_node_estimate(join.inputs[1]) == 1) return TV_OK;
    const struct tv_expr *parts[] = {join.condition, condition};
    const struct tv_exprs all = {1 + (join.condition != NULL), parts + !join.condition};
    TV_TRY(tv_expr_all_of(optimizer->arena, all, &join.condition, optimizer->err));
    TV_TRY(tv_rule_fired(optimizer, *node, "became the condition of the join"));
    return tv_node_new(optimizer->arena, join, 0, node, optimizer->err);
}

tv_status tv_range_into_own_join(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const bool is_one_stage = (*node)->n_inputs == 1 && (*node)->inputs[0]->stage == (*node)->stage;
    return is_one_stage ? tv_range_into_join(optimizer, node) : TV_OK;
}
