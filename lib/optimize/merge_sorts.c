/* A stable sort leaves its ties in the order of the sort before it, so that one's keys can follow its own.
 * A key that both have then changes nothing. */
#include "optimize/rule.h"

static bool has_key(struct tv_items keys, const struct tv_item *key)
{
    for (size_t i = 0; i < keys.count; i++) {
        const struct tv_item *const other = &keys.at[i];
        if (other->kind != key->kind) continue;
        if (key->kind == TV_ITEM_EXPR ? tv_expr_equal(other->expr, key->expr)
                                      : strcmp(other->text, key->text) == 0 && !strchr(key->text, '@'))
            return true;
    }
    return false;
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if ((*node)->class != &tv_sort_node || (*node)->inputs[0]->class != &tv_sort_node) return TV_OK;
    const struct tv_node *const earlier = (*node)->inputs[0];
    const struct tv_sort_spec *const first = earlier->spec;
    struct tv_sort_spec merged = *(const struct tv_sort_spec *)(*node)->spec;
    if (first->top != TV_ALL_ROWS) return tv_rule_blocked(attempt, *node, "the sort before it drops rows");
    const struct tv_items lists[] = {merged.keys, merged.by, first->keys};
    for (size_t i = 0; i < TV_COUNT(lists); i++) {
        bool row_local;
        TV_TRY(tv_items_are_row_local(attempt->rewrite, earlier, lists[i], &row_local, attempt->err));
        if (!row_local) return tv_rule_blocked(attempt, *node, "a key depends on other rows");
    }

    struct tv_item *const keys =
        tv_arena_array(attempt->arena, merged.keys.count + first->keys.count, sizeof *keys);
    TV_NEED(keys, attempt->err);
    memcpy(keys, merged.keys.at, merged.keys.count * sizeof *keys);
    merged.keys.at = keys;
    for (size_t i = 0; i < first->keys.count; i++)
        if (!has_key(merged.keys, &first->keys.at[i])) keys[merged.keys.count++] = first->keys.at[i];
    TV_TRY(tv_rule_fired(attempt, earlier, "dropped, since it only orders the ties of the next sort"));
    const size_t stage = (*node)->stage;
    *node = earlier->inputs[0];
    return tv_rule_step(attempt, &tv_sort_node, &merged, sizeof merged, stage, node);
}

const struct tv_rule tv_rule_merge_sorts = {"merge-sorts", apply};
