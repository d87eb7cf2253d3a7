/* Tries the rules on every node, inputs first, until none fires. */
#include "optimize/optimize.h"

#include "optimize/rule.h"

/* Any plan on the way is a right one, so a very long one is simply not improved to the end. */
#define MAX_FIRINGS 500

/* In the order in which they come. */
enum phase {
    JOINS,    /* a query cannot run without these */
    REWRITES, /* only if plan->optimizing allows them */
    READERS,  /* these only tell a scan what it may leave out */
    PRUNED,   /* the same, once each scan has only the columns that are used */
};

static const struct {
    const char *name;
    tv_rule *apply;
    enum phase phase;
} rules[] = {
    {"order-joins", tv_order_joins, JOINS},
    {"find-join-keys", tv_find_join_keys, JOINS},
    {"range-into-join", tv_range_into_own_join, JOINS},
    {"semi-join-into-join", tv_push_semi_join, JOINS},
    {"limit-into-recursion", tv_limit_recursion, JOINS},
    {"drop-select", tv_drop_select, REWRITES},
    {"drop-sort", tv_drop_sort, REWRITES},
    {"merge-sorts", tv_merge_sorts, REWRITES},
    {"filter-past-columns", tv_push_filter, REWRITES},
    {"range-into-join", tv_range_into_join, REWRITES},
    {"merge-filters", tv_merge_filters, REWRITES},
    {"top-k", tv_top_k, REWRITES},
    {"top-by-number", tv_top_by_number, REWRITES},
    {"filter-into-reader", tv_filter_into_reader, READERS},
    {"limit-into-reader", tv_limit_into_reader, READERS},
    {"demand-into-pipe", tv_demand_into_pipe, READERS},
    {"top-into-reader", tv_top_into_reader, PRUNED},
};

static tv_status apply_rules(struct tv_optimizer *optimizer, enum phase phase, const struct tv_node **node)
{
    for (const struct tv_node *before = NULL; *node != before;) {
        const struct tv_node *const original = *node;
        for (size_t i = 0; i < (*node)->n_inputs; i++) {
            const struct tv_node *input = (*node)->inputs[i];
            TV_TRY(apply_rules(optimizer, phase, &input));
            TV_TRY(tv_node_edit_input(optimizer->arena, original, node, i, input, optimizer->err));
        }
        before = *node;
        if (phase == REWRITES && optimizer->n_fired >= MAX_FIRINGS) break;
        for (size_t r = 0; r < TV_COUNT(rules) && (*node == before || phase == READERS); r++) {
            optimizer->rule = rules[r].name;
            if (rules[r].phase == phase) TV_TRY(rules[r].apply(optimizer, node));
        }
        if (phase >= READERS) break;
    }
    return TV_OK;
}

tv_status tv_plan_optimize(struct tv_plan *plan, const struct tv_node *root, const struct tv_node **out,
                           struct tv_error *err)
{
    struct tv_optimizer optimizer = {.plan = plan, .arena = plan->arena, .err = err};
    *out = root;
    TV_TRY(apply_rules(&optimizer, JOINS, out));
    optimizer.n_fired = 0;
    if (plan->optimizing.rewrites) TV_TRY(apply_rules(&optimizer, REWRITES, out));
    optimizer.is_settled = true;
    if (plan->optimizing.rewrites && plan->log) TV_TRY(apply_rules(&optimizer, REWRITES, out));
    if (!plan->optimizing.reads_all_rows && !plan->optimizing.for_commands)
        TV_TRY(apply_rules(&optimizer, READERS, out));
    optimizer.rule = "keys-into-other-side";
    optimizer.n_fired = 0;
    if (plan->optimizing.rewrites && plan->optimizing.ignores_history && !plan->optimizing.for_commands)
        TV_TRY(tv_add_key_filters(&optimizer, out));
    optimizer.rule = "prune-columns";
    if (plan->optimizing.keeps_columns) return TV_OK;
    TV_TRY(tv_prune_columns(&optimizer, out));
    if (plan->optimizing.reads_all_rows || plan->optimizing.for_commands) return TV_OK;
    return apply_rules(&optimizer, PRUNED, out);
}

tv_status tv_plan_prepare(struct tv_plan *plan, const struct tv_node *root, const struct tv_node **out,
                          struct tv_error *err)
{
    TV_TRY(tv_plan_bind(plan, root, out, err));
    return tv_plan_optimize(plan, *out, out, err);
}
