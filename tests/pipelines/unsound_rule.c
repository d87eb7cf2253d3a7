/* A wrong rule, which forgets that a sort with --top drops rows. It takes the place of merge-sorts, and no
 * tool is linked with it. */
#include "optimize/rule.h"

tv_status tv_merge_sorts(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_node *filter = *node;
    if (!tv_plain_condition(filter) || !tv_node_traits(filter->inputs[0]).sorts) return TV_OK;
    *node = filter->inputs[0];
    TV_TRY(tv_rule_fired(optimizer, filter, "moved before the sort"));
    TV_TRY(tv_node_set_input(optimizer->arena, &filter, 0, (*node)->inputs[0], optimizer->err));
    return tv_node_set_input(optimizer->arena, node, 0, filter, optimizer->err);
}
