/* Notes in the scan of a pipe which rows the steps above it will drop, so that the writer can be told. The
 * steps come here from the lowest up. None may spare a row an error that it would raise under tv-plan. */
#include "base/list.h"
#include "dataset/options.h"
#include "optimize/rule.h"

/* The writer's top rows are sorted a second time, which must cost little. */
#define MAX_TOP_ROWS 100000

/* The filters and projections between a step and a scan. */
struct path {
    const struct tv_node *step;
    const struct tv_node *scan;
    size_t n_filters;
    bool filter_can_fail;
    bool can_fail;
};

static struct path find_path(const struct tv_node *step)
{
    struct path path = {step, .scan = step->inputs[0]};
    for (; path.scan->is_bound; path.scan = path.scan->inputs[0]) {
        const bool is_filter = tv_plain_condition(path.scan);
        if (!is_filter && !tv_node_traits(path.scan).is_projection) break;
        path.n_filters += is_filter;
        path.can_fail |= tv_node_can_fail(path.scan);
        path.filter_can_fail |= is_filter && tv_node_can_fail(path.scan);
    }
    return path;
}

/* Sets *expr to NULL if it reads a column that is computed on the way. */
static tv_status carry(struct tv_optimizer *optimizer, const struct path *path, const struct tv_expr **expr)
{
    for (const struct tv_node *node = path->step->inputs[0]; *expr && node != path->scan;
         node = node->inputs[0])
        TV_TRY(tv_expr_below(optimizer, *expr, node, 0, expr));
    return TV_OK;
}

static tv_status add_condition(struct tv_optimizer *optimizer, const struct path *path,
                               struct tv_row_demand *demand)
{
    const struct tv_expr *condition = path->can_fail ? NULL : path->step->condition;
    TV_TRY(carry(optimizer, path, &condition));
    if (condition) TV_NEED(TV_PUSH(optimizer->arena, demand->conditions, condition), optimizer->err);
    return TV_OK;
}

static tv_status carry_keys(struct tv_optimizer *optimizer, const struct path *path, struct tv_terms keys,
                            struct tv_terms *out)
{
    for (struct tv_term *key = keys.at; key != TV_END(keys); key++) {
        struct tv_term carried = *key;
        TV_TRY(carry(optimizer, path, &carried.expr));
        if (carried.expr) TV_NEED(TV_PUSH(optimizer->arena, *out, carried), optimizer->err);
    }
    return TV_OK;
}

static tv_status add_limit(struct tv_optimizer *optimizer, const struct path *path,
                           struct tv_row_demand *demand)
{
    const struct tv_node *const step = path->step;
    const struct tv_traits traits = tv_node_traits(step);
    const size_t n_keys = step->keys.count + step->order.count;
    if (traits.sorts && (step->keys.count > 0 || traits.top.value > MAX_TOP_ROWS)) return TV_OK;
    if (path->n_filters > demand->conditions.count || (n_keys > 0 ? path->can_fail : path->filter_can_fail) ||
        !tv_node_is_row_local(step) || tv_node_can_fail(step))
        return TV_OK;
    struct tv_row_demand limited = {demand->conditions, .n_kept = traits.top};
    TV_TRY(carry_keys(optimizer, path, step->keys, &limited.keys));
    TV_TRY(carry_keys(optimizer, path, step->order, &limited.order));
    if (limited.keys.count + limited.order.count == n_keys) *demand = limited;
    return TV_OK;
}

tv_status tv_demand_into_pipe(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if (!optimizer->plan->takes_demand || !optimizer->plan->optimizing.ignores_history ||
        !(*node)->is_bound || !(tv_plain_condition(*node) || tv_node_traits(*node).top.given))
        return TV_OK;
    /* The writer may have another clock, as under a SOURCE_DATE_EPOCH for one tool. */
    if (optimizer->plan->context->has_read_clock) return TV_OK;
    const struct path path = find_path(*node);
    const struct tv_dataset *const dataset = tv_node_dataset(path.scan);
    if (!dataset || dataset->backchannel < 0 || tv_read_options_retype(&dataset->options)) return TV_OK;
    struct tv_scan_spec spec = *(const struct tv_scan_spec *)path.scan->spec;
    TV_TRY((tv_plain_condition(*node) ? add_condition : add_limit)(optimizer, &path, &spec.demand));
    return tv_rule_change_scan(optimizer, node, path.scan, &spec);
}
