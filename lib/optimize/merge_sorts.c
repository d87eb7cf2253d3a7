/* A stable sort leaves its ties in the order of the sort before it, so that one's keys can follow its own. */
#include "base/list.h"
#include "optimize/rule.h"

static bool has_key(struct tv_terms keys, const struct tv_term *key)
{
    for (size_t i = 0; key->column && i < keys.count; i++)
        if (tv_expr_equal(keys.at[i].expr, key->expr)) return true;
    return false;
}

tv_status tv_merge_sorts(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if (!tv_node_traits(*node).sorts || !tv_node_traits((*node)->inputs[0]).sorts) return TV_OK;
    const struct tv_node *const first = (*node)->inputs[0];
    if (((const struct tv_sort_spec *)first->spec)->top != TV_ALL_ROWS)
        return tv_rule_blocked(optimizer, *node, "the sort before it drops rows");
    if (!tv_node_is_row_local(*node) || !tv_node_is_row_local(first))
        return tv_rule_blocked(optimizer, *node, "a key depends on other rows");

    struct tv_node merged = **node;
    merged.inputs = first->inputs;
    if (merged.stage == TV_DEMANDED) merged.stage = first->stage;
    merged.order = (struct tv_terms){0};
    const struct tv_terms lists[] = {(*node)->order, first->order};
    for (size_t i = 0; i < TV_COUNT(lists); i++)
        for (const struct tv_term *key = lists[i].at; key != TV_END(lists[i]); key++)
            if (!has_key(merged.order, key))
                TV_NEED(TV_PUSH(optimizer->arena, merged.order, *key), optimizer->err);
    TV_TRY(tv_rule_fired(optimizer, first, "dropped, since it only orders the ties of the next sort"));
    return tv_node_new(optimizer->arena, merged, 0, node, optimizer->err);
}
