/* Where a filter's way down ends. A run hands a filter on a reader to that reader, and a printed plan spells
 * it as --where, so this rule changes no node: it says that a filter has arrived, or what stands in its way.
 */
#include "plan/rules/rule.h"

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if (!attempt->settled || (*node)->class != &tv_filter_node) return TV_OK;
    const struct tv_node *const target = tv_filter_target(*node);
    if (!target) return tv_rule_blocked(attempt, *node, "it is more than a condition on one row");
    if (target->class == &tv_read_node) return tv_rule_fired(attempt, *node, "handed to the reader");
    if (target->n_inputs == 0 || tv_node_is_projection(target) || target->class == &tv_sort_node ||
        target->class == &tv_join_node)
        return TV_OK; /* another rule has given its reason */
    const char *const reason =
        tv_arena_printf(attempt->arena, "the %s before it would see other rows", target->class->name);
    TV_NEED(reason, attempt->err);
    return tv_rule_blocked(attempt, *node, reason);
}

const struct tv_rule tv_rule_filter_into_reader = {"filter-into-reader", apply};
