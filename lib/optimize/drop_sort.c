/* A sort does nothing before a step to which order means nothing: the right side of a semi or anti join, or a
 * summary of the whole table by aggregates that are exact. */
#include "optimize/rule.h"

static void check_call(void *state, const struct tv_expr *node)
{
    static const char *const unordered[] = {"n",  "count", "n_distinct", "sum", "mean", "var",
                                            "sd", "cov",   "cor",        "any", "all"};
    bool is_unordered = node->kind != TV_EXPR_CALL || node->function->kind == TV_SCALAR;
    for (size_t i = 0; !is_unordered && i < TV_COUNT(unordered); i++)
        is_unordered = tv_expr_is_call(node, unordered[i]);
    *(bool *)state &= is_unordered;
}

static bool summary_ignores_order(const struct tv_group_spec *group)
{
    bool ignores = group->keys.count == 0 && group->phase == TV_GROUP_WHOLE;
    for (size_t i = 0; ignores && i < group->results.count; i++) {
        ignores = group->results.at[i].kind == TV_ITEM_EXPR;
        if (ignores) tv_expr_walk(group->results.at[i].expr, check_call, &ignores);
    }
    return ignores;
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if ((*node)->class != &tv_group_node && (*node)->class != &tv_join_node) return TV_OK;
    const size_t input = (*node)->n_inputs - 1;
    const struct tv_node *const sorter = (*node)->inputs[input];
    if (sorter->class != &tv_sort_node || ((const struct tv_sort_spec *)sorter->spec)->top != TV_ALL_ROWS)
        return TV_OK;
    bool ignores_order = false;
    if ((*node)->class == &tv_group_node) {
        ignores_order = summary_ignores_order((*node)->spec);
    } else {
        const struct tv_join_spec *const join = (*node)->spec;
        if (join->kind == TV_JOIN_SEMI || join->kind == TV_JOIN_ANTI)
            TV_TRY(tv_items_are_row_local(attempt->rewrite, sorter, join->right_keys, &ignores_order,
                                          attempt->err));
    }
    if (!ignores_order)
        return tv_rule_blocked(attempt, sorter, "its order can show in the next step's result");
    TV_TRY(tv_rule_fired(attempt, sorter, "dropped, since the next step takes rows in any order"));
    return tv_rule_set_input(attempt, node, input, sorter->inputs[0]);
}

const struct tv_rule tv_rule_drop_sort = {"drop-sort", apply};
