/* Rows may share or borrow long text, which makes a batch far smaller than what a writer makes of it. */
#include "exec/ops.h"

struct cutter {
    struct tv_op op;
    size_t most_bytes;
};

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const size_t most_bytes = ((const struct cutter *)op)->most_bytes;
    if (batch->n_rows == 1 || tv_batch_flat_bytes(batch) <= 2 * most_bytes)
        return next->push(next, batch, err);
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
    const struct tv_weights weights = {.row = tv_batch_row_bytes(batch)};
    for (size_t first = 0; first < batch->n_rows;) {
        const size_t n_rows = tv_batch_spend(batch, first, weights, &(size_t){most_bytes});
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_part(batch, first, n_rows, &part), err);
        TV_TRY(next->push(next, &part, err));
        first += n_rows;
    }
    return TV_OK;
}

tv_status tv_flow_cut_large(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .process = process};
    struct cutter *const cutter = TV_NEW(exec->arena, struct cutter);
    TV_NEED(cutter, err);
    *cutter = (struct cutter){{&class}, tv_memory_batch_bytes(exec->context, (*flow)->schema->n_fields)};
    return tv_flow_step(exec, flow, &cutter->op, (*flow)->schema, err);
}
