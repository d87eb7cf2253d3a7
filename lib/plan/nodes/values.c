/* Rows of constants. Their types meet as those of stacked tables do. */
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_terms first = ((const struct tv_values_spec *)node->spec)->rows[0];
    struct tv_schema *const schema = tv_schema_new(plan->arena, first.count);
    TV_NEED(schema, err);
    for (size_t i = 0; i < first.count; i++)
        tv_schema_add(schema, &(struct tv_field){first.at[i].name, .nullable = true});
    TV_NEED(node->schema = tv_plan_columns(plan, schema), err);
    return TV_OK;
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    (void)of_inputs;
    return ((const struct tv_values_spec *)node->spec)->n_rows;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    static const struct tv_schema no_columns = {0};
    const struct tv_values_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_flow **const rows = tv_arena_array(exec->arena, spec->n_rows, sizeof(struct tv_flow *));
    TV_NEED(rows, err);
    for (size_t i = 0; i < spec->n_rows; i++) {
        TV_AUTO_BATCH struct tv_batch row = {0};
        struct tv_columns columns;
        TV_NEED(tv_batch_init(&row, 0, 1), err);
        TV_TRY(tv_flow_from_batch(exec, &row, &no_columns, &rows[i], err));
        TV_TRY(tv_terms_compute(exec, &rows[i], spec->rows[i], (struct tv_columns){0}, &columns, err));
        TV_TRY(tv_flow_pick(exec, &rows[i], columns, NULL, err));
    }
    return tv_flows_stack(exec, rows, spec->n_rows, node->schema, "row", out, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_bytes_printf(out, ", %zu rows", ((const struct tv_values_spec *)node->spec)->n_rows);
}

const struct tv_node_class tv_values_node = {
    .name = "values", .bind = bind, .estimate = estimate, .build = build, .describe = describe};
