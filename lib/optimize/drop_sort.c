/* A sort that keeps all rows does nothing before a step to which their order means nothing. */
#include "optimize/rule.h"

tv_status tv_drop_sort(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_traits traits = tv_node_traits(*node);
    for (size_t i = 0; !traits.sorts && i < (*node)->n_inputs; i++) {
        const struct tv_node *const sort = (*node)->inputs[i];
        if (!tv_node_traits(sort).sorts || ((const struct tv_sort_spec *)sort->spec)->top != TV_ALL_ROWS)
            continue;
        if (tv_has_bit(traits.ignores_order, i)) {
            TV_TRY(tv_rule_fired(optimizer, sort, "dropped, since the next step takes rows in any order"));
            return tv_node_set_input(optimizer->arena, node, i, sort->inputs[0], optimizer->err);
        }
        if (tv_has_bit(traits.reads_first, i))
            TV_TRY(tv_rule_blocked(optimizer, sort, "its order can show in the next step's result"));
    }
    return TV_OK;
}
