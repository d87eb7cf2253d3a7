/* Moves the parts of a condition below a node that lets filters pass. A part that cannot fail may meet any
 * rows, and taking it out of an && leaves the other parts no row that they did not have. */
#include "base/list.h"
#include "optimize/rule.h"

/* If the part can move, adds it to the list for that input, and sets *part to NULL. */
static tv_status push_part(struct tv_optimizer *optimizer, const struct tv_node *target,
                           const struct tv_expr **part, struct tv_exprs *lists)
{
    static const char *const sides[] = {"moved into the left side", "moved into the right side"};
    const struct tv_node subject = {.class = &tv_filter_node, .condition = *part};
    const struct tv_traits traits = tv_node_traits(target);
    if (tv_expr_can_fail(*part))
        return tv_rule_blocked(optimizer, &subject, "it can fail, so it must meet no other rows");
    for (size_t i = 0; i < (optimizer->plan->optimizing.for_plain_sh ? 1 : target->n_inputs); i++) {
        const struct tv_expr *moved = *part;
        if (!tv_has_bit(traits.passes_filters, i)) continue;
        if (target->is_bound) TV_TRY(tv_expr_below(optimizer, *part, target, i, &moved));
        if (!moved) continue;
        TV_NEED(TV_PUSH(optimizer->arena, lists[i], moved), optimizer->err);
        *part = NULL;
        return tv_rule_fired(
            optimizer, &subject,
            target->n_inputs == TV_COUNT(sides)
                ? sides[i]
                : tv_arena_printf(optimizer->arena, "moved before the %s", target->class->name));
    }
    return tv_rule_blocked(optimizer, &subject, traits.why_filters_stay);
}

tv_status tv_push_filter(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_node *const filter = *node, *const target = tv_below_filters(filter);
    const struct tv_traits traits = tv_node_traits(target);
    if (target == filter || !traits.why_filters_stay) return TV_OK;
    if (traits.sorts) optimizer->rule = "filter-past-sort";
    if (target->n_inputs > 1) optimizer->rule = "filter-into-join";
    if (!traits.passes_filters) return tv_rule_blocked(optimizer, filter, traits.why_filters_stay);
    /* Only a sort is sure to give each name the meaning that it had before. */
    if (!target->is_bound && !traits.sorts) return tv_rule_blocked(optimizer, filter, TV_COLUMNS_UNKNOWN);

    struct tv_exprs parts = {0};
    struct tv_exprs *const lists = tv_arena_array(optimizer->arena, target->n_inputs, sizeof *lists);
    TV_NEED(lists && tv_expr_split(optimizer->arena, filter->condition, &parts), optimizer->err);
    size_t n_left = 0;
    for (size_t i = 0; i < parts.count; i++) {
        TV_TRY(push_part(optimizer, target, &parts.at[i], lists));
        if (parts.at[i]) parts.at[n_left++] = parts.at[i];
    }
    if (n_left == parts.count) return TV_OK;
    const struct tv_node *moved = target;
    for (size_t i = 0; i < target->n_inputs; i++) {
        const struct tv_node *input = target->inputs[i];
        TV_TRY(tv_rule_filter(optimizer, lists[i], filter->stage, &input));
        TV_TRY(tv_node_set_input(optimizer->arena, &moved, i, input, optimizer->err));
    }
    *node = filter->inputs[0];
    TV_TRY(tv_node_replace(optimizer->arena, node, target, moved, optimizer->err));
    return tv_rule_filter(optimizer, (struct tv_exprs){n_left, parts.at}, filter->stage, node);
}
