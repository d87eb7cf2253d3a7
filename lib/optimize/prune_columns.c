/* Columns that the result does not need are neither computed nor parsed. Ids are unique in a plan, so one set
 * of flags serves from the root down: what is flagged when a node is reached is what the nodes above it
 * need. */
#include "optimize/rule.h"

static void mark_all(const struct tv_schema *schema, bool *used)
{
    for (size_t i = 0; schema && i < schema->n_fields; i++)
        used[schema->fields[i].id] = true;
}

static tv_status keep_used_columns(struct tv_optimizer *optimizer, const bool *used,
                                   const struct tv_schema **schema)
{
    const struct tv_schema *const all = *schema;
    size_t n_used = 0;
    for (size_t i = 0; i < all->n_fields; i++)
        n_used += used[all->fields[i].id];
    if (n_used == all->n_fields) return TV_OK;
    struct tv_schema *const kept = tv_schema_new(optimizer->arena, n_used);
    TV_NEED(*schema = kept, optimizer->err);
    for (size_t i = 0; i < all->n_fields; i++)
        if (used[all->fields[i].id]) tv_schema_add(kept, &all->fields[i]);
    return TV_OK;
}

/* From the last, since a result may read earlier ones. */
static tv_status keep_used_results(struct tv_optimizer *optimizer, bool *used, struct tv_terms *results)
{
    struct tv_term *const end = tv_arena_array(optimizer->arena, results->count, sizeof *end);
    TV_NEED(end, optimizer->err);
    struct tv_terms kept = {0, end + results->count};
    for (size_t i = results->count; i-- > 0;) {
        if (!used[results->at[i].column->id]) continue;
        tv_expr_mark_reads(results->at[i].expr, used);
        *--kept.at = results->at[i];
        kept.count++;
    }
    *results = kept;
    return TV_OK;
}

static tv_status prune_node(struct tv_optimizer *optimizer, bool *used, const struct tv_node **node)
{
    struct tv_node slim = **node;
    if (slim.schema) {
        TV_TRY(keep_used_columns(optimizer, used, &slim.schema));
        TV_TRY(keep_used_results(optimizer, used, &slim.results));
    }
    tv_node_mark_reads(&slim, used);
    if (slim.class->mark_uses) slim.class->mark_uses(&slim, used);
    if (slim.results.count < (*node)->results.count)
        TV_TRY(tv_rule_fired(optimizer, *node, "computes only the columns that are used"));
    else if (slim.schema == (*node)->schema)
        return TV_OK;
    else if (tv_node_dataset(*node))
        TV_TRY(tv_rule_fired(optimizer, *node, "parses only the columns that are used"));
    return tv_node_new(optimizer->arena, slim, 0, node, optimizer->err);
}

static tv_status prune(struct tv_optimizer *optimizer, bool *used, const struct tv_node **node)
{
    const struct tv_traits traits = tv_node_traits(*node);
    if ((*node)->is_bound && traits.uses_named_columns &&
        !(traits.matches_names && optimizer->plan->optimizing.for_commands))
        TV_TRY(prune_node(optimizer, used, node));
    else
        for (size_t i = 0; i < (*node)->n_inputs; i++)
            mark_all((*node)->inputs[i]->schema, used);
    const struct tv_node *const pruned = *node;
    /* From the last, since a shared subplan comes before its uses. */
    for (size_t i = (*node)->n_inputs; i-- > 0;) {
        const struct tv_node *input = (*node)->inputs[i];
        TV_TRY(prune(optimizer, used, &input));
        TV_TRY(tv_node_edit_input(optimizer->arena, pruned, node, i, input, optimizer->err));
    }
    return TV_OK;
}

tv_status tv_prune_columns(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    TV_AUTO_FREE bool *used = tv_plan_id_flags(optimizer->plan);
    TV_NEED(used, optimizer->err);
    mark_all((*node)->schema, used);
    return prune(optimizer, used, node);
}
