/* Moving the parts of a condition below another node. A part that cannot fail may meet any rows, and taking
 * it out of an && leaves the other parts no row that they did not have. */
#include "optimize/rule.h"

const struct tv_node *tv_filter_target(const struct tv_node *filter)
{
    if (!tv_plain_condition(filter)) return NULL;
    while (tv_plain_condition(filter))
        filter = filter->inputs[0];
    return filter;
}

struct push {
    const struct tv_attempt *attempt;
    const struct tv_node *filter;
    const struct tv_route *routes;
    size_t n_routes;
    const char *no_route;
    const struct tv_node *target; /* with the parts that have moved so far */
};

static tv_status add_filter(const struct push *push, const struct tv_expr *condition,
                            const struct tv_node **node)
{
    const struct tv_filter_spec spec = {.predicate = condition};
    return tv_rule_step(push->attempt, &tv_filter_node, &spec, sizeof spec, push->filter->stage, node);
}

/* Sets *part to NULL if it moves. */
static tv_status push_part(struct push *push, const struct tv_expr **part)
{
    const struct tv_filter_spec spec = {.predicate = *part};
    const struct tv_node subject = {.class = &tv_filter_node, .spec = &spec};
    if (tv_expr_can_fail(*part))
        return tv_rule_blocked(push->attempt, &subject, "it can fail, so it must meet no other rows");
    for (const struct tv_route *route = push->routes; route < push->routes + push->n_routes; route++) {
        const struct tv_expr *moved = *part;
        if (route->passage) TV_TRY(tv_passage_translate(push->attempt, route->passage, *part, &moved));
        if (!moved) continue;
        const struct tv_node *input = push->target->inputs[route->input];
        TV_TRY(add_filter(push, moved, &input));
        TV_TRY(tv_rule_set_input(push->attempt, &push->target, route->input, input));
        *part = NULL;
        return tv_rule_fired(push->attempt, &subject, route->moved);
    }
    return tv_rule_blocked(push->attempt, &subject, push->no_route);
}

/* Leaves in *condition what stays, or NULL. */
static tv_status push_parts(struct push *push, const struct tv_expr **condition)
{
    if (!tv_expr_is_call(*condition, "&&")) return push_part(push, condition);
    const struct tv_expr *parts[2] = {(*condition)->args[0], (*condition)->args[1]};
    TV_TRY(push_parts(push, &parts[0]));
    TV_TRY(push_parts(push, &parts[1]));
    if (parts[0] && parts[1])
        return tv_expr_call(push->attempt->arena, "&&", parts, 2, condition, push->attempt->err);
    *condition = parts[0] ? parts[0] : parts[1];
    return TV_OK;
}

tv_status tv_filter_push(const struct tv_attempt *attempt, const struct tv_node **filter,
                         const struct tv_route *routes, size_t n_routes, const char *no_route)
{
    const struct tv_node *const target = tv_filter_target(*filter);
    struct push push = {attempt, *filter, routes, n_routes, no_route, target};
    const struct tv_expr *condition = tv_plain_condition(*filter);
    TV_TRY(push_parts(&push, &condition));
    if (push.target == target) return TV_OK;
    *filter = (*filter)->inputs[0];
    TV_TRY(tv_rule_graft(attempt, filter, target, push.target));
    return condition ? add_filter(&push, condition, filter) : TV_OK;
}
