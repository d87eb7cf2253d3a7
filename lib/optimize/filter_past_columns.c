/* A filter goes before a select, a rename or a mutate that passes on the columns that it reads. */
#include "optimize/rule.h"

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    const struct tv_node *const target = tv_filter_target(*node);
    if (!target || !tv_node_is_projection(target)) return TV_OK;
    struct tv_passage passage;
    TV_TRY(tv_passage_of_projection(attempt, target, &passage));
    if (!passage.output) return tv_rule_blocked(attempt, *node, TV_NAMES_UNKNOWN);
    bool row_local;
    TV_TRY(tv_node_is_row_local(attempt->rewrite, target, &row_local, attempt->err));
    if (!row_local) return tv_rule_blocked(attempt, *node, "the step before it works across rows");
    const struct tv_route route = {
        .passage = &passage,
        .moved = tv_arena_printf(attempt->arena, "moved before the %s", target->class->name)};
    TV_NEED(route.moved, attempt->err);
    return tv_filter_push(attempt, node, &route, 1, "it reads a column that the step before it computes");
}

const struct tv_rule tv_rule_filter_past_columns = {"filter-past-columns", apply};
