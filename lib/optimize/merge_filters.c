/* Two filters in a row become one. In one process that saves nothing, so there the filters of different
 * stages stay apart, and keep their own row counts and errors. */
#include "optimize/rule.h"

tv_status tv_merge_filters(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if (!tv_plain_condition(*node) || !tv_plain_condition((*node)->inputs[0])) return TV_OK;
    const struct tv_node *const first = (*node)->inputs[0];
    if (!optimizer->plan->optimizing.for_commands && first->stage != (*node)->stage) return TV_OK;
    const struct tv_expr *parts[] = {first->condition, (*node)->condition};
    if (tv_expr_can_fail(parts[1]))
        return tv_rule_blocked(optimizer, *node, "it can fail, and would meet rows where the other is null");
    if (TV_MAX(parts[0]->depth, parts[1]->depth) >= TV_EXPR_MAX_DEPTH)
        return tv_rule_blocked(optimizer, *node, "the condition would nest too deeply");
    TV_TRY(tv_rule_fired(optimizer, *node, "merged with the filter before it"));
    *node = first->inputs[0];
    return tv_rule_filter(optimizer, (struct tv_exprs){TV_COUNT(parts), parts}, first->stage, node);
}
