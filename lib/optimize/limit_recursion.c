/* A recursion that only a LIMIT ends need run only until it has so many rows. Without this it would never
 * end, so the rule is not optional. */
#include "optimize/rule.h"

tv_status tv_limit_recursion(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if ((*node)->class != &tv_slice_node || (*node)->keys.count > 0) return TV_OK;
    const struct tv_slice_spec *const slice = (*node)->spec;
    const struct tv_node *table = (*node)->inputs[0], *limited = NULL;
    while (tv_node_traits(table).is_projection)
        table = table->inputs[0];
    if (table->class != &tv_recursive_node || slice->n_kept >= TV_ALL_ROWS - slice->n_skipped) return TV_OK;
    struct tv_recursive_spec spec = *(const struct tv_recursive_spec *)table->spec;
    if (spec.n_wanted <= slice->n_skipped + slice->n_kept) return TV_OK;
    struct tv_node changed = *table;
    spec.n_wanted = slice->n_skipped + slice->n_kept;
    changed.spec = &spec;
    TV_TRY(tv_node_new(optimizer->arena, changed, sizeof spec, &limited, optimizer->err));
    TV_TRY(tv_rule_fired(optimizer, *node, "the recursion stops once it has these rows"));
    return tv_node_replace(optimizer->arena, node, table, limited, optimizer->err);
}
