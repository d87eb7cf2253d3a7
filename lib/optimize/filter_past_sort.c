/* A stable sort keeps the order of any subset of its rows, so it may as well be given that subset. */
#include "optimize/rule.h"

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    const struct tv_node *const target = tv_filter_target(*node);
    if (!target || target->class != &tv_sort_node) return TV_OK;
    const struct tv_sort_spec *const sort = target->spec;
    if (sort->top != TV_ALL_ROWS) return tv_rule_blocked(attempt, *node, "the sort would keep other rows");
    bool row_local;
    TV_TRY(tv_items_are_row_local(attempt->rewrite, target->inputs[0], sort->keys, &row_local, attempt->err));
    if (!row_local) return tv_rule_blocked(attempt, *node, "a key of the sort depends on other rows");
    return tv_filter_push(attempt, node, &(struct tv_route){.moved = "moved before the sort"}, 1, NULL);
}

const struct tv_rule tv_rule_filter_past_sort = {"filter-past-sort", apply};
