/* A semi join only drops rows, so within a query it goes into the side of an earlier join that has its
 * keys. */
#include "optimize/rule.h"

static bool has_keys(const struct tv_node *semi, const struct tv_node *side)
{
    for (size_t k = 0; k < semi->keys.count; k++)
        if (!tv_expr_reads_only(semi->keys.at[k].expr, side->schema)) return false;
    return true;
}

tv_status tv_push_semi_join(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_node *const semi = *node;
    if (semi->n_inputs != 2 || !semi->is_bound || semi->condition || !tv_node_traits(semi).only_drops_rows)
        return TV_OK;
    if (tv_terms_can_fail(semi->keys)) return TV_OK; /* on a row that it would not have met */
    const struct tv_node *join = semi->inputs[0];
    while (tv_node_traits(join).only_drops_rows)
        join = join->inputs[0];
    for (size_t i = 0; join->n_inputs == 2 && join->stage == semi->stage && i < join->n_inputs; i++) {
        if (!tv_has_bit(tv_node_traits(join).passes_filters, i) || !has_keys(semi, join->inputs[i])) continue;
        struct tv_node moved = *semi;
        const struct tv_node *const inputs[] = {join->inputs[i], semi->inputs[1]}, *side = NULL;
        moved.inputs = inputs;
        moved.schema = inputs[0]->schema;
        TV_TRY(tv_node_new(optimizer->arena, moved, 0, &side, optimizer->err));
        TV_TRY(tv_rule_fired(optimizer, semi, "moved into the side that has its keys"));
        *node = semi->inputs[0];
        return tv_node_replace(optimizer->arena, node, inputs[0], side, optimizer->err);
    }
    return TV_OK;
}
