/* Adds computed columns. */
#include "exec/fault.h"
#include "exec/ops.h"

struct extend {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *input;
    const struct tv_bound *const *bounds;
    size_t n_bounds;
};

/* Only selected rows are computed, so the others are null. */
static struct tv_vector *spread(struct tv_vector *values, const struct tv_batch *batch)
{
    TV_AUTO_FREE uint32_t *rows = tv_alloc(batch->n_rows, sizeof *rows);
    if (!rows) return NULL;
    memset(rows, 0xff, batch->n_rows * sizeof *rows);
    for (size_t i = 0; i < batch->n_selected; i++)
        rows[batch->selection[i]] = (uint32_t)i;
    return tv_vector_take_or_null(values, rows, batch->n_rows);
}

static tv_status add_column(const struct tv_bound *bound, struct tv_evaluator *evaluator,
                            struct tv_batch *batch, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    if (tv_bound_column(bound) != TV_NO_COLUMN) {
        values = tv_vector_retain(batch->columns[tv_bound_column(bound)]);
    } else if (batch->n_selected == 0) {
        values = tv_vector_constant(tv_type_storage(&tv_bound_field(bound)->type), NULL, batch->n_rows);
    } else {
        TV_TRY(tv_evaluate(bound, evaluator, batch, &values, err));
        if (batch->selection) TV_NEED(tv_vector_replace(&values, spread(values, batch)), err);
    }
    TV_NEED(tv_batch_add_column(batch, tv_vector_move(&values)), err);
    return TV_OK;
}

static tv_status add_columns(struct tv_op *op, void *evaluator, struct tv_batch *batch, struct tv_error *err)
{
    const struct extend *const extend = (const struct extend *)op;
    while (batch->n_columns > extend->input->n_fields)
        tv_vector_release(batch->columns[--batch->n_columns]);
    for (size_t i = 0; i < extend->n_bounds; i++)
        TV_TRY(add_column(extend->bounds[i], evaluator, batch, err));
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    return tv_change_and_push(((const struct extend *)op)->exec, add_columns, op, local, batch, next, err);
}

static void release_local(void *evaluator)
{
    tv_evaluator_release(evaluator);
}

tv_status tv_flow_extend(const struct tv_exec *exec, struct tv_flow **flow,
                         const struct tv_bound *const *bounds, size_t n_bounds, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY,
                                             .local_size = sizeof(struct tv_evaluator),
                                             .process = process,
                                             .release_local = release_local};
    if (n_bounds == 0) return TV_OK;
    struct extend *const extend = TV_NEW(exec->arena, struct extend);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, n_bounds);
    TV_NEED(extend && schema, err);
    for (size_t i = 0; i < n_bounds; i++)
        tv_schema_add(schema, tv_bound_field(bounds[i]));
    *extend = (struct extend){{&class}, exec, (*flow)->schema, bounds, n_bounds};
    return tv_flow_step(exec, flow, &extend->op, schema, err);
}
