/* Two filters in a row become one. In one process that saves nothing, so there the filters of different
 * stages stay apart, and keep their own row counts and errors. */
#include "optimize/rule.h"

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if ((*node)->class != &tv_filter_node) return TV_OK;
    const struct tv_node *const first = (*node)->inputs[0];
    if (first->class != &tv_filter_node) return TV_OK;
    if (!attempt->rewrite->for_pipes && first->stage != (*node)->stage) return TV_OK;

    const struct tv_expr *const parts[] = {tv_plain_condition(first), tv_plain_condition(*node)};
    if (!parts[0] || !parts[1])
        return tv_rule_blocked(attempt, *node, "one of the two is more than a condition on one row");
    if (tv_expr_can_fail(parts[1]))
        return tv_rule_blocked(attempt, *node, "it can fail, and would meet rows where the other is null");
    if (TV_MAX(parts[0]->depth, parts[1]->depth) >= TV_EXPR_MAX_DEPTH)
        return tv_rule_blocked(attempt, *node, "the condition would nest too deeply");

    struct tv_filter_spec merged = {0};
    TV_TRY(tv_expr_call(attempt->arena, "&&", parts, 2, &merged.predicate, attempt->err));
    TV_TRY(tv_rule_fired(attempt, *node, "merged with the filter before it"));
    *node = first->inputs[0];
    return tv_rule_step(attempt, &tv_filter_node, &merged, sizeof merged, first->stage, node);
}

const struct tv_rule tv_rule_merge_filters = {"merge-filters", apply};
