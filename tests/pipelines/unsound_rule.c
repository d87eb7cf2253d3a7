/* A wrong filter-past-sort, which forgets that a sort with --top drops rows. No tool is linked with it. */
#include "optimize/rule.h"

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    const struct tv_node *const target = tv_filter_target(*node);
    if (!target || target->class != &tv_sort_node) return TV_OK;
    return tv_filter_push(attempt, node, &(struct tv_route){.moved = "moved before the sort"}, 1, NULL);
}

const struct tv_rule tv_rule_filter_past_sort = {"filter-past-sort", apply};
