#include "plan/explain.h"
#include "plan/nodes.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_NEED(node->schema = tv_node_input_columns(plan->arena, node, 0), err);
    return TV_OK;
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_bytes_printf(out, " of %zu tables", node->n_inputs);
    tv_describe_condition(out, " where ", node->condition);
}

/* It is never built: see optimize/join_order.c. */
const struct tv_node_class tv_multi_join_node = {.name = "inner join", .bind = bind, .describe = describe};
