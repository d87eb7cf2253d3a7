/* The table of a SELECT without FROM. */
#include "plan/nodes.h"

static const struct tv_schema no_columns = {0};

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    (void)plan, (void)err;
    node->schema = &no_columns;
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch row = {0};
    TV_NEED(tv_batch_init(&row, 0, 1), err);
    return tv_flow_from_batch(build->exec, &row, node->schema, out, err);
}

const struct tv_node_class tv_one_row_node = {.name = "one row", .bind = bind, .build = build};
